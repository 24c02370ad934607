/* Disjoint ranges of bytes, each with the accesses that are remembered for all of it, in a treap. Every function that
 * changes a tree clears the stamps of the subtrees that it changed. */
#pragma once

#include "order/op.h"

typedef struct {
    SbOrderOp *op; /* counted */
    const void *site;
    bool writes, atomic, early;
} SbSpanAccess;

typedef enum { SB_PENDING_NONE, SB_PENDING_READ, SB_PENDING_WRITTEN, SB_PENDING_MIXED } SbPending;

typedef struct SbSpan SbSpan;
struct SbSpan {
    uint64_t start, end;
    SbSpan *left, *right;
    uint32_t priority, count;
    SbSpanAccess *accesses; /* oldest first */

    /* Of the whole subtree, and valid while `stamp` is the history's. READ and WRITTEN hold for every byte from `low`
     * to `high`. */
    uint64_t stamp, low, high;
    SbPending pending;
};

SbSpan *sb_span_new(uint64_t start, uint64_t end);
/* Frees its subtrees too. */
void sb_span_free(SbSpan *tree);
void sb_span_add(SbSpan *span, SbSpanAccess access);
bool sb_spans_alike(const SbSpan *a, const SbSpan *b);
/* Parts the tree at an address, cutting the span that lies across it. Returns how many accesses that copied. */
size_t sb_spans_split(SbSpan *tree, uint64_t at, SbSpan **below, SbSpan **above);
SbSpan *sb_spans_join(SbSpan *below, SbSpan *above);
/* Takes the first span out. NULL if the tree is empty. */
SbSpan *sb_spans_pop(SbSpan **tree);
