#include "order/span.h"

#include <stdlib.h>

/* The finalizer of SplitMix64: the tree is as balanced as with random priorities, and the same in every run. */
static uint32_t priority_of(uint64_t start)
{
    start = (start ^ (start >> 30)) * 0xbf58476d1ce4e5b9;
    start = (start ^ (start >> 27)) * 0x94d049bb133111eb;
    return (uint32_t)(start >> 32);
}

SbOrderSpan *sb_span_new(uint64_t start, uint64_t end)
{
    SbOrderSpan *span = sb_order_resize(NULL, sizeof *span);
    *span = (SbOrderSpan){.start = start, .end = end, .priority = priority_of(start)};
    return span;
}

void sb_span_free(SbOrderSpan *tree)
{
    if (!tree)
        return;
    sb_span_free(tree->left);
    sb_span_free(tree->right);
    for (uint32_t i = 0; i < tree->count; i++)
        sb_order_op_unref(tree->accesses[i].op);
    free(tree->accesses);
    free(tree);
}

void sb_span_add(SbOrderSpan *span, SbOrderAccess access)
{
    span->accesses = sb_order_resize(span->accesses, (span->count + 1) * sizeof access);
    span->accesses[span->count++] = access;
    access.op->references++;
}

bool sb_spans_alike(const SbOrderSpan *a, const SbOrderSpan *b)
{
    if (a->count != b->count)
        return false;
    for (uint32_t i = 0; i < a->count; i++) {
        const SbOrderAccess *x = &a->accesses[i], *y = &b->accesses[i];
        if (x->op != y->op || x->site != y->site || x->writes != y->writes || x->atomic != y->atomic ||
            x->early != y->early)
            return false;
    }
    return true;
}

size_t sb_spans_split(SbOrderSpan *tree, uint64_t at, SbOrderSpan **below, SbOrderSpan **above)
{
    SbOrderSpan *last_below = NULL, **lower = below, **upper = above;
    while (tree) {
        tree->stamp = 0;
        if (tree->start < at) {
            *lower = last_below = tree;
            lower = &tree->right;
            tree = tree->right;
        } else {
            *upper = tree;
            upper = &tree->left;
            tree = tree->left;
        }
    }
    *lower = *upper = NULL;
    if (!last_below || last_below->end <= at)
        return 0;

    SbOrderSpan *rest = sb_span_new(at, last_below->end);
    for (uint32_t i = 0; i < last_below->count; i++)
        sb_span_add(rest, last_below->accesses[i]);
    last_below->end = at;
    *above = sb_spans_join(rest, *above);
    return last_below->count;
}

SbOrderSpan *sb_spans_join(SbOrderSpan *below, SbOrderSpan *above)
{
    SbOrderSpan *tree = NULL, **link = &tree;
    while (below && above) {
        if (below->priority > above->priority) {
            below->stamp = 0;
            *link = below;
            link = &below->right;
            below = below->right;
        } else {
            above->stamp = 0;
            *link = above;
            link = &above->left;
            above = above->left;
        }
    }
    *link = below ? below : above;
    return tree;
}

SbOrderSpan *sb_spans_pop(SbOrderSpan **tree)
{
    if (!*tree)
        return NULL;
    for (; (*tree)->left; tree = &(*tree)->left)
        (*tree)->stamp = 0;
    SbOrderSpan *first = *tree;
    *tree = first->right;
    first->right = NULL;
    first->stamp = 0;
    return first;
}
