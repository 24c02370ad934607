/* The values that derive from one access. It follows the nodes in the order in which they are laid out, which suits
 * what compilers emit. */
#pragma once

#include "ptx/flow.h"

typedef struct {
    const SbPtxNode *nodes;
    uint32_t end;
    uint32_t *marks; /* by value: `search` if it is in the slice */
    uint32_t search;
    bool stored_to_shared;         /* a value of the slice was */
    const SbPtxNode **definitions; /* by value: the one node that sets it; NULL if none or several do */
} SbSlice;

typedef struct {
    uint32_t head, tail; /* nodes; the tail is 0 if there is no loop */
} SbPtxLoop;

SbSlice sb_slice_new(SbPool *pool, const SbPtxFlow *flow);
/* Whether the addresses of two nodes are computed alike. */
bool sb_same_address(const SbSlice *slice, const SbPtxNode *a, const SbPtxNode *b);
/* Empties the slice, but for the results of `access`, which may be NULL. */
void sb_slice_start(SbSlice *slice, const SbPtxNode *access);
void sb_slice_add_results(SbSlice *slice, const SbPtxNode *node);
bool sb_slice_feeds(const SbSlice *slice, const SbPtxNode *node);
/* Adds what the node computes from the slice. */
void sb_slice_follow(SbSlice *slice, const SbPtxNode *node);
/* Takes any later load from shared memory for a load of what was stored there. */
void sb_slice_follow_shared(SbSlice *slice, const SbPtxNode *node);
/* The node at which to stop following an access that lies in no loop. */
uint32_t sb_slice_limit(const SbSlice *slice, uint32_t access);
/* The innermost loop around the node, if it is short enough to be a wait. Several branches may lead back to its head.
 */
SbPtxLoop sb_slice_loop(const SbSlice *slice, uint32_t at);

static inline bool sb_slice_has(const SbSlice *slice, SbPtxValue value)
{
    return value && slice->marks[value] == slice->search;
}
