#include "ptx/slice.h"

/* In nodes. */
enum { LOOKAHEAD = 96, LONGEST_WAIT = 1024, DEEPEST_ADDRESS = 10 };

static const SbPtxNode **find_definitions(SbPool *pool, const SbPtxFlow *flow, SbSlice *slice)
{
    const SbPtxNode **definitions = SB_NEW(pool, const SbPtxNode *, flow->value_count);
    sb_slice_start(slice, NULL);
    for (const SbPtxNode *node = flow->nodes; node < flow->nodes + flow->node_count; node++) {
        for (size_t i = 0; i < node->result_count; i++)
            definitions[node->results[i]] = sb_slice_has(slice, node->results[i]) ? NULL : node;
        sb_slice_add_results(slice, node);
    }
    return definitions;
}

/* Whether two values are computed alike, as an address is that a compiler works out twice. */
static bool same_value(const SbPtxNode *const *definitions, SbPtxValue a, SbPtxValue b, unsigned depth)
{
    const SbPtxNode *first = definitions[a], *second = definitions[b];
    if (a == b || depth == 0)
        return a == b;
    if (first && first->kind == SB_NODE_MOVE && first->source_count == 1)
        return same_value(definitions, first->sources[0], b, depth - 1);
    if (second && second->kind == SB_NODE_MOVE && second->source_count == 1)
        return same_value(definitions, a, second->sources[0], depth - 1);
    bool same = first && second && first->kind == SB_NODE_COMPUTE && !first->address &&
                first->source_count == second->source_count &&
                strcmp(first->instruction->mnemonic, second->instruction->mnemonic) == 0;
    for (size_t i = 0; same && i < first->source_count; i++)
        same = same_value(definitions, first->sources[i], second->sources[i], depth - 1);
    return same;
}

SbSlice sb_slice_new(SbPool *pool, const SbPtxFlow *flow)
{
    SbSlice slice = {flow->nodes, flow->node_count, SB_NEW(pool, uint32_t, flow->value_count), .search = 1};
    slice.definitions = find_definitions(pool, flow, &slice);
    return slice;
}

bool sb_same_address(const SbSlice *slice, const SbPtxNode *a, const SbPtxNode *b)
{
    return a->address && a->offset == b->offset &&
           same_value(slice->definitions, a->address, b->address, DEEPEST_ADDRESS);
}

void sb_slice_add_results(SbSlice *slice, const SbPtxNode *node)
{
    for (size_t i = 0; i < node->result_count; i++)
        slice->marks[node->results[i]] = slice->search;
}

void sb_slice_start(SbSlice *slice, const SbPtxNode *access)
{
    slice->search++;
    slice->stored_to_shared = false;
    if (access)
        sb_slice_add_results(slice, access);
}

bool sb_slice_feeds(const SbSlice *slice, const SbPtxNode *node)
{
    for (size_t i = 0; i < node->source_count; i++)
        if (sb_slice_has(slice, node->sources[i]))
            return true;
    return false;
}

void sb_slice_follow(SbSlice *slice, const SbPtxNode *node)
{
    if (node->kind != SB_NODE_LOAD && node->kind != SB_NODE_ATOMIC && sb_slice_feeds(slice, node))
        sb_slice_add_results(slice, node);
}

void sb_slice_follow_shared(SbSlice *slice, const SbPtxNode *node)
{
    if (node->space != SB_SPACE_SHARED)
        return;
    slice->stored_to_shared |=
        node->kind == SB_NODE_STORE && node->source_count > 1 && sb_slice_has(slice, node->sources[1]);
    if (slice->stored_to_shared && node->kind == SB_NODE_LOAD)
        sb_slice_add_results(slice, node);
}

/* Unoptimised code is mostly moves and jumps, so those do not count. */
uint32_t sb_slice_limit(const SbSlice *slice, uint32_t access)
{
    uint32_t at = access;
    for (unsigned counted = 0; counted < LOOKAHEAD && at < MIN(slice->end, access + LONGEST_WAIT); at++)
        counted += slice->nodes[at].kind != SB_NODE_MOVE && slice->nodes[at].kind != SB_NODE_BRANCH;
    return at;
}

SbPtxLoop sb_slice_loop(const SbSlice *slice, uint32_t at)
{
    SbPtxLoop loop = {0};
    for (uint32_t i = at; i < MIN(slice->end, at + LONGEST_WAIT); i++) {
        const SbPtxNode *node = &slice->nodes[i];
        if (node->kind == SB_NODE_BRANCH && node->target <= at && (!loop.tail || node->target >= loop.head))
            loop = (SbPtxLoop){node->target, i};
    }
    return at - loop.head < LONGEST_WAIT ? loop : (SbPtxLoop){0};
}
