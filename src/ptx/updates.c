#include "ptx/updates.h"

#include "ptx/slice.h"

static bool is_swap(const SbPtxNode *node)
{
    return node->kind == SB_NODE_ATOMIC && node->source_count > 1 && SB_PTX_IS(node->instruction, ".cas");
}

static bool only_moves_bits(const SbPtxNode *node)
{
    return node->kind == SB_NODE_MOVE || SB_PTX_IS(node->instruction, "mov.", "and.", "or.", "xor.", "not.", "shl.",
                                                   "shr.", "shf.", "prmt.", "bfe.", "bfi.", "brev.", "selp.", "slct.");
}

static bool rounds(const SbPtxNode *node)
{
    return SB_PTX_IS(node->instruction, "add.", "sub.", "mul.", "fma.") &&
           SB_PTX_IS(node->instruction, ".f16", ".bf16", ".f32", ".f64");
}

/* A wrong first guess only costs an iteration, so there has to be a loop, whose first iteration may stand before it. */
static bool seeds_swap(SbIdiomTable *table, SbSlice *slice, uint32_t access)
{
    bool seeded = false;
    sb_slice_start(slice, &slice->nodes[access]);
    for (uint32_t at = access + 1, end = sb_slice_limit(slice, access); at < end; at++) {
        const SbPtxNode *node = &slice->nodes[at];
        if (is_swap(node)) {
            seeded |= sb_node_idioms(table, node)->result_is_used && sb_slice_has(slice, node->sources[1]);
            if (seeded && sb_node_idioms(table, node)->polls)
                return true;
        }
        if (only_moves_bits(node))
            sb_slice_follow(slice, node);
    }
    return false;
}

/* Triton may rearrange a tile through shared memory first, so that another thread stores what this one loaded. */
static bool writes_back(const SbSlice *slice, const SbPtxNode *load, const SbPtxNode *node)
{
    if (node->kind != SB_NODE_STORE)
        return false;
    if (slice->stored_to_shared && load->space == SB_SPACE_GLOBAL && node->space == SB_SPACE_GLOBAL)
        return true;
    return sb_same_address(slice, node, load);
}

/* Marks the store or the swap that writes back a rounded function of what was loaded. */
static void find_accumulation(SbIdiomTable *table, SbSlice *slice, uint32_t access)
{
    const SbPtxNode *load = &slice->nodes[access];
    bool rounded = false;
    sb_slice_start(slice, load);
    for (uint32_t at = access + 1, end = sb_slice_limit(slice, access); at < end; at++) {
        const SbPtxNode *node = &slice->nodes[at];
        if (rounded)
            sb_slice_follow_shared(slice, node);
        if (!sb_slice_feeds(slice, node))
            continue;
        rounded = rounded || rounds(node);
        sb_slice_follow(slice, node);
        if (rounded && (is_swap(node) || writes_back(slice, load, node)))
            sb_node_idioms(table, node)->accumulates = true;
    }
}

static bool swap_accumulates(SbSlice *slice, uint32_t access)
{
    SbPtxLoop loop = sb_slice_loop(slice, access);
    sb_slice_start(slice, &slice->nodes[access]);
    for (int pass = 0; loop.tail && pass < 2; pass++)
        for (const SbPtxNode *node = slice->nodes + loop.head; node <= slice->nodes + loop.tail; node++) {
            if (sb_slice_feeds(slice, node) && rounds(node))
                return true;
            sb_slice_follow(slice, node);
        }
    return false;
}

static void find_indirect_accesses(SbIdiomTable *table, SbSlice *slice)
{
    sb_slice_start(slice, NULL);
    for (int pass = 0; pass < 2; pass++)
        for (const SbPtxNode *node = slice->nodes; node < slice->nodes + slice->end; node++) {
            if (sb_slice_has(slice, node->address))
                sb_node_idioms(table, node)->is_indirect = true;
            if (sb_node_reads_others(node) || sb_slice_feeds(slice, node))
                sb_slice_add_results(slice, node);
        }
}

void sb_find_updates(SbIdiomTable *table, SbPtxFlows flows)
{
    for (const SbPtxFlow *flow = flows.items; flow < flows.items + flows.count; flow++) {
        g_autoptr(SbPool) scratch = sb_pool_new();
        SbSlice slice = sb_slice_new(scratch, flow);
        find_indirect_accesses(table, &slice);
        for (uint32_t at = 0; at < flow->node_count; at++) {
            const SbPtxNode *node = &flow->nodes[at];
            if (is_swap(node)) {
                sb_node_idioms(table, node)->accumulates |= swap_accumulates(&slice, at);
            } else if (node->kind == SB_NODE_LOAD && sb_node_reads_others(node)) {
                sb_node_idioms(table, node)->seeds_swap |= seeds_swap(table, &slice, at);
                find_accumulation(table, &slice, at);
            }
        }
    }
}
