/* Disjoint ranges of bytes, each with the accesses that are remembered for all of it, in a treap. Every function that
 * changes a tree clears the stamps of the subtrees that it changed. */
#pragma once

#include "order/op.h"

typedef struct {
    SbOrderOp *op; /* counted */
    const void *site;
    bool writes, atomic, early;
} SbOrderAccess;

typedef enum { SB_PENDING_NONE, SB_PENDING_READ, SB_PENDING_WRITTEN, SB_PENDING_MIXED } SbPending;

typedef struct SbOrderSpan SbOrderSpan;
struct SbOrderSpan {
    uint64_t start, end;
    SbOrderSpan *left, *right;
    uint32_t priority, count;
    SbOrderAccess *accesses; /* oldest first */

    /* Of the whole subtree, and valid while `stamp` is the history's. READ and WRITTEN hold for every byte from `low`
     * to `high`. */
    uint64_t stamp, low, high;
    SbPending pending;
};

SbOrderSpan *sb_span_new(uint64_t start, uint64_t end);
/* Frees its subtrees too. */
void sb_span_free(SbOrderSpan *tree);
void sb_span_add(SbOrderSpan *span, SbOrderAccess access);
bool sb_spans_alike(const SbOrderSpan *a, const SbOrderSpan *b);
/* Parts the tree at an address, cutting the span that lies across it. Returns how many accesses that copied. */
size_t sb_spans_split(SbOrderSpan *tree, uint64_t at, SbOrderSpan **below, SbOrderSpan **above);
SbOrderSpan *sb_spans_join(SbOrderSpan *below, SbOrderSpan *above);
/* Takes the first span out. NULL if the tree is empty. */
SbOrderSpan *sb_spans_pop(SbOrderSpan **tree);
