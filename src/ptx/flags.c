#include "ptx/flags.h"

#include "ptx/slice.h"

/* A loop that stores to the location between barriers, as in `do { changed = 0; ... } while (changed)`, waits for
 * nobody: it keeps its own state there. */
static bool keeps_state_there(const SbSlice *slice, SbPtxLoop loop, const SbPtxNode *access)
{
    bool has_barrier = false, stores = false;
    for (const SbPtxNode *node = slice->nodes + loop.head; node <= slice->nodes + loop.tail; node++) {
        has_barrier |= SB_PTX_IS(node->instruction, "bar.", "barrier.");
        stores |= node->kind == SB_NODE_STORE && node->strength == SB_VOLATILE && sb_same_address(slice, node, access);
    }
    return has_barrier && stores && access->kind == SB_NODE_LOAD;
}

static bool sets_any(const SbSlice *slice, const SbPtxNode *node)
{
    for (size_t i = 0; i < node->result_count; i++)
        if (sb_slice_has(slice, node->results[i]))
            return true;
    return false;
}

/* Sets `feeds`, by node of the loop, for those that the access's address depends on. */
static void find_address_nodes(SbSlice *slice, SbPtxLoop loop, const SbPtxNode *access, bool *feeds)
{
    sb_slice_start(slice, NULL);
    slice->marks[access->address] = slice->search;
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t at = loop.tail + 1; at-- > loop.head;) {
            const SbPtxNode *node = &slice->nodes[at];
            if (feeds[at - loop.head] || !sets_any(slice, node))
                continue;
            grew = feeds[at - loop.head] = true;
            for (size_t i = 0; i < node->source_count; i++)
                slice->marks[node->sources[i]] = slice->search;
        }
    }
}

/* Whether the node's result comes round to its sources in the next iteration, as a counter's does. */
static bool is_recurrent(SbSlice *slice, SbPtxLoop loop, uint32_t start)
{
    uint32_t length = loop.tail - loop.head + 1;
    sb_slice_start(slice, &slice->nodes[start]);
    for (uint32_t step = 1; step < 2 * length; step++) {
        const SbPtxNode *node = &slice->nodes[loop.head + (start - loop.head + step) % length];
        if (sb_slice_feeds(slice, node))
            sb_slice_add_results(slice, node);
    }
    return sb_slice_feeds(slice, &slice->nodes[start]);
}

/* Whether a path leads round the loop from the access to itself, through none of the `blocked` nodes. */
static bool comes_round(const SbSlice *slice, SbPtxLoop loop, uint32_t access, bool *blocked)
{
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint32_t));
    g_array_append_val(pending, (uint32_t){access + 1});
    for (size_t i = 0; i < pending->len; i++)
        for (uint32_t at = g_array_index(pending, uint32_t, i);
             at >= loop.head && at <= loop.tail && !blocked[at - loop.head]; at++) {
            const SbPtxNode *node = &slice->nodes[at];
            if (at == access)
                return true;
            blocked[at - loop.head] = true;
            if (node->kind == SB_NODE_BRANCH)
                g_array_append_val(pending, node->target);
            if ((node->kind == SB_NODE_BRANCH || node->kind == SB_NODE_EXIT) && !node->guard)
                break;
        }
    return false;
}

/* A search that stops at the first set element moves on in every iteration. A look-back moves on only from a flag that
 * is set, by a branch or a select. */
static bool can_stay_at_address(SbSlice *slice, SbPtxLoop loop, uint32_t access)
{
    g_autofree bool *advances = g_new0(bool, loop.tail - loop.head + 1);
    find_address_nodes(slice, loop, &slice->nodes[access], advances);
    for (uint32_t at = loop.head; at <= loop.tail; at++) {
        const SbPtxNode *node = &slice->nodes[at];
        bool *advance = &advances[at - loop.head];
        *advance = *advance && node->kind != SB_NODE_MOVE && !node->guard && is_recurrent(slice, loop, at);
        if (*advance && SB_PTX_IS(node->instruction, "selp.", "set.", "setp."))
            return true;
    }
    return comes_round(slice, loop, access, advances);
}

static bool is_wait(SbSlice *slice, uint32_t access)
{
    SbPtxLoop loop = sb_slice_loop(slice, access);
    return loop.tail && !keeps_state_there(slice, loop, &slice->nodes[access]) &&
           can_stay_at_address(slice, loop, access);
}

/* A compiler peels and unrolls loops, which leaves reads of the same flag outside them. */
static void mark_copies(SbIdiomTable *table, const SbSlice *slice, const SbPtxNode *wait)
{
    for (const SbPtxNode *node = slice->nodes; node < slice->nodes + slice->end; node++)
        if (node->kind == wait->kind && node->strength == wait->strength && sb_node_idioms(table, node)->is_tested &&
            strcmp(node->instruction->mnemonic, wait->instruction->mnemonic) == 0 && sb_same_address(slice, node, wait))
            sb_node_idioms(table, node)->waits = sb_node_idioms(table, node)->polls = true;
}

typedef struct {
    bool compares_equal, fences;
} Sequel;

static Sequel sequel_of(SbSlice *slice, uint32_t access)
{
    Sequel sequel = {.fences = SB_PTX_IS(slice->nodes[access].instruction, ".acquire", ".acq_rel")};
    sb_slice_start(slice, &slice->nodes[access]);
    for (uint32_t at = access + 1, end = sb_slice_limit(slice, access); at < end; at++) {
        const SbPtxNode *node = &slice->nodes[at];
        sequel.compares_equal |= sb_slice_feeds(slice, node) && SB_PTX_IS(node->instruction, "setp.eq", "setp.ne");
        sequel.fences |= SB_PTX_IS(node->instruction, "membar.", "fence.sc", "fence.acq");
        sb_slice_follow(slice, node);
        sb_slice_follow_shared(slice, node);
    }
    return sequel;
}

/* Through moves, which is how unoptimised code passes a constant on. */
static SbPtxValue origin_of(const SbSlice *slice, SbPtxValue value)
{
    enum { MOST_MOVES = 64 };
    const SbPtxNode *node = slice->definitions[value];
    for (unsigned moves = 0; node && node->kind == SB_NODE_MOVE && node->source_count == 1 && moves < MOST_MOVES;
         moves++)
        node = slice->definitions[value = node->sources[0]];
    return value;
}

/* Whether it is a load, or an atomic that stands for one, such as atomicAdd(p, 0). */
static bool only_reads(const SbPtxFlow *flow, const SbSlice *slice, const SbPtxNode *node)
{
    if (node->kind == SB_NODE_LOAD || node->source_count < 2)
        return node->kind == SB_NODE_LOAD;
    SbPtxValue operand = origin_of(slice, node->sources[1]);
    if (SB_PTX_IS(node->instruction, ".cas"))
        return node->source_count > 2 && operand == origin_of(slice, node->sources[2]);
    return operand == flow->zero && SB_PTX_IS(node->instruction, ".add", ".or", ".xor", ".max");
}

/* A loop that goes on while the number that it draws is in range is a queue of work, and learns nothing of the others.
 */
static void classify(SbIdioms *idioms, const SbPtxFlow *flow, SbSlice *slice, uint32_t at)
{
    const SbPtxNode *node = &slice->nodes[at];
    bool reads = only_reads(flow, slice, node), takes = SB_PTX_IS(node->instruction, ".exch");
    Sequel sequel = idioms->is_tested ? sequel_of(slice, at) : (Sequel){0};
    idioms->replaces = takes;
    idioms->acquires_if_set |= sequel.fences;
    idioms->learns_of_others |=
        (idioms->waits && (reads || takes)) || (idioms->is_tested && (!idioms->polls || sequel.compares_equal));
    idioms->fetches |= !idioms->polls && (reads || takes) && (node->kind == SB_NODE_LOAD || idioms->result_is_used);
}

void sb_find_flags(SbIdiomTable *table, SbPtxFlows flows)
{
    for (const SbPtxFlow *flow = flows.items; flow < flows.items + flows.count; flow++) {
        g_autoptr(SbPool) scratch = sb_pool_new();
        SbSlice slice = sb_slice_new(scratch, flow);
        for (uint32_t at = 0; at < flow->node_count; at++) {
            SbIdioms *idioms = sb_node_idioms(table, &flow->nodes[at]);
            if (idioms->polls && !idioms->waits && is_wait(&slice, at)) {
                idioms->waits = true;
                mark_copies(table, &slice, &flow->nodes[at]);
            }
        }
        for (uint32_t at = 0; at < flow->node_count; at++)
            if (sb_node_reads_others(&flow->nodes[at]) && flow->nodes[at].strength != SB_PLAIN)
                classify(sb_node_idioms(table, &flow->nodes[at]), flow, &slice, at);
    }
}
