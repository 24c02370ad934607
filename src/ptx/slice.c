#include "ptx/slice.h"

/* In nodes. */
enum { LOOKAHEAD = 96, LONGEST_WAIT = 1024 };

SbSlice sb_slice_new(SbPool *pool, const SbPtxFlow *flow)
{
    return (SbSlice){flow->nodes, flow->node_count, SB_NEW(pool, uint32_t, flow->value_count), .search = 1};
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
