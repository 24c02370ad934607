#include "ptx/polling.h"

#include "ptx/slice.h"

static bool is_strong_read(const SbPtxNode *node)
{
    return sb_node_reads_others(node) && node->strength != SB_PLAIN;
}

static void find_used_results(SbIdiomTable *table, SbSlice *slice)
{
    sb_slice_start(slice, NULL);
    for (const SbPtxNode *node = slice->nodes; node < slice->nodes + slice->end; node++)
        for (size_t i = 0; i < node->source_count; i++)
            slice->marks[node->sources[i]] = slice->search;
    for (const SbPtxNode *node = slice->nodes; node < slice->nodes + slice->end; node++)
        for (size_t i = 0; node->kind == SB_NODE_ATOMIC && i < node->result_count; i++)
            sb_node_idioms(table, node)->result_is_used |= sb_slice_has(slice, node->results[i]);
}

/* One thread may draw a ticket, and hand it to its block through shared memory. */
static bool is_tested(SbSlice *slice, uint32_t access)
{
    sb_slice_start(slice, &slice->nodes[access]);
    for (uint32_t at = access + 1, end = sb_slice_limit(slice, access); at < end; at++) {
        const SbPtxNode *node = &slice->nodes[at];
        sb_slice_follow(slice, node);
        if (slice->nodes[access].kind == SB_NODE_ATOMIC)
            sb_slice_follow_shared(slice, node);
        if (sb_slice_has(slice, node->guard))
            return true;
    }
    return false;
}

static bool leaves_or_repeats(const SbPtxNode *branch, SbPtxLoop loop)
{
    return branch->kind == SB_NODE_BRANCH && (branch->target <= loop.head || branch->target > loop.tail);
}

static bool controls_loop(const SbSlice *slice, SbPtxLoop loop, uint32_t at)
{
    const SbPtxNode *node = &slice->nodes[at];
    /* `@p bra stay; bra leave;` is the same test, turned round. */
    bool is_inverted =
        node->kind == SB_NODE_BRANCH && at < loop.tail && !node[1].guard && leaves_or_repeats(node + 1, loop);
    return node->kind == SB_NODE_EXIT || leaves_or_repeats(node, loop) || is_inverted;
}

static bool polls(SbSlice *slice, uint32_t access)
{
    SbPtxLoop loop = sb_slice_loop(slice, access);
    bool decides = false, is_global = slice->nodes[access].space == SB_SPACE_GLOBAL;
    sb_slice_start(slice, &slice->nodes[access]);
    for (int pass = 0; loop.tail && pass < 2; pass++)
        for (uint32_t at = loop.head; at <= loop.tail; at++) {
            const SbPtxNode *node = &slice->nodes[at];
            /* Lanes that pass values round through volatile shared memory are computing, not waiting. */
            if (node->kind == SB_NODE_STORE && node->space == SB_SPACE_SHARED && node->strength == SB_VOLATILE &&
                !is_global && slice->nodes[access].strength == SB_VOLATILE && sb_slice_feeds(slice, node))
                return false;
            sb_slice_follow(slice, node);
            /* One thread may poll for its block, and hand the value on through shared memory. */
            if (is_global)
                sb_slice_follow_shared(slice, node);
            decides |= sb_slice_has(slice, node->guard) && controls_loop(slice, loop, at);
        }
    return decides;
}

static void find_polls(SbIdiomTable *table, SbSlice *slice)
{
    for (uint32_t at = 0; at < slice->end; at++) {
        if (!is_strong_read(&slice->nodes[at]))
            continue;
        SbIdioms *idioms = sb_node_idioms(table, &slice->nodes[at]);
        idioms->is_tested |= is_tested(slice, at);
        idioms->polls |= polls(slice, at);
    }
}

/* Whether repeating it can show what another block wrote. A loop on a plain load does so only with a fence in it, which
 * stops the compiler from hoisting the load. */
static bool can_observe_blocks(SbIdiomTable *table, const SbPtxNode *node)
{
    if (node->kind == SB_NODE_LOAD)
        return node->space != SB_SPACE_SHARED &&
               (node->strength != SB_PLAIN || SB_PTX_IS(node->instruction, ".cv", ".cg", ".mmio"));
    return node->kind == SB_NODE_ATOMIC ? sb_node_idioms(table, node)->result_is_used
                                        : SB_PTX_IS(node->instruction, "membar.", "fence.sc", "fence.acq");
}

static bool may_wait(SbIdiomTable *table, SbPtxFlows flows)
{
    bool observes = false, calls_in_loop = false;
    for (const SbPtxFlow *flow = flows.items; flow < flows.items + flows.count; flow++) {
        /* Walking backwards, this is the earliest target of the branches that lie ahead. */
        size_t loop_start = SIZE_MAX;
        for (size_t at = flow->node_count; at-- > 0;) {
            const SbPtxNode *node = &flow->nodes[at];
            if (node->kind == SB_NODE_BRANCH || node->kind == SB_NODE_BRANCH_TABLE)
                loop_start = MIN(loop_start, node->target);
            if (loop_start <= at && can_observe_blocks(table, node))
                return true;
            observes |= can_observe_blocks(table, node);
            calls_in_loop |= loop_start <= at && node->kind == SB_NODE_CALL;
        }
    }
    return observes && calls_in_loop;
}

bool sb_find_polling(SbIdiomTable *table, SbPtxFlows flows)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    for (size_t i = 0; i < flows.count; i++) {
        SbSlice slice = sb_slice_new(scratch, &flows.items[i]);
        find_used_results(table, &slice);
        find_polls(table, &slice);
    }
    return may_wait(table, flows);
}
