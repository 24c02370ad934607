#include "order/history.h"

typedef struct {
    SbOrderAccess access;
    void (*on_conflict)(const SbOrderConflict *conflict, void *context);
    void *context;
} Toucher;

static bool conflicts(const SbOrderAccess *a, const SbOrderAccess *b)
{
    return (a->writes || b->writes) && !(a->atomic && b->atomic);
}

/* Whether all that conflicts with `b` conflicts with `a`. */
static bool subsumes(const SbOrderAccess *a, const SbOrderAccess *b)
{
    return (a->writes || !b->writes) && (!a->atomic || b->atomic);
}

static SbTouch touch_of(const SbOrderSpan *span, const SbOrderAccess *access)
{
    return (SbTouch){span->start, span->end, access->writes, access->atomic, access->early, access->site};
}

static void tell_conflicts(const SbOrderSpan *span, const Toucher *toucher)
{
    const SbOrderAccess *new = &toucher->access;
    const SbOrderClock *before = new->early ? new->op->before_early : new->op->before;
    for (uint32_t i = 0; i < span->count; i++) {
        const SbOrderAccess *old = &span->accesses[i];
        if (old->op != new->op && conflicts(old, new) && !sb_order_clock_covers(before, old->op->epoch))
            toucher->on_conflict(&(SbOrderConflict){old->op, new->op, touch_of(span, old), touch_of(span, new)},
                                 toucher->context);
    }
}

/* Whether another access stands for this one: whatever would race with it races with the other too. */
static bool superseded(const SbOrderSpan *span, uint32_t index, const SbOrderAccess *new)
{
    const SbOrderAccess *old = &span->accesses[index];
    /* An operation does not race with itself, so it cannot stand for what its early touches may yet race with. */
    if (subsumes(new, old) && (old->op == new->op || sb_order_clock_covers(new->op->before_early, old->op->epoch)))
        return true;
    if (old->op->epoch.chain != new->op->epoch.chain)
        return false;
    /* Its predecessors have all their touches, so they can. This bounds a long row of dependent launches. */
    for (uint32_t i = index + 1; i < span->count; i++) {
        const SbOrderAccess *later = &span->accesses[i];
        if (later->op != new->op && later->op->epoch.chain == old->op->epoch.chain &&subsumes(later, old))
            return true;
    }
    return false;
}

/* `new` may be NULL. */
static void prune(SbOrderSpan *span, const SbOrderAccess *new)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < span->count; i++) {
        if (sb_order_op_retired(span->accesses[i].op) || (new &&superseded(span, i, new)))
            sb_order_op_unref(span->accesses[i].op);
        else
            span->accesses[kept++] = span->accesses[i];
    }
    span->count = kept;
}

static void touch_span(SbOrderHistory *history, SbOrderSpan *span, const Toucher *toucher)
{
    tell_conflicts(span, toucher);
    for (uint32_t i = 0; i < span->count; i++)
        if (span->accesses[i].op == toucher->access.op && subsumes(&span->accesses[i], &toucher->access))
            return;
    prune(span, &toucher->access);
    sb_span_add(span, toucher->access);
    history->added++;
}

/* The span that is exactly this range, as when a loop touches the same buffers again; else NULL. */
static SbOrderSpan *find_exactly(SbOrderSpan *tree, uint64_t start, uint64_t end)
{
    for (; tree; tree = start < tree->start ? tree->left : tree->right) {
        tree->stamp = 0;
        if (tree->start == start)
            return tree->end == end ? tree : NULL;
    }
    return NULL;
}

void sb_history_touch(SbOrderHistory *history, SbOrderOp *op, SbTouch touch,
                      void (*on_conflict)(const SbOrderConflict *conflict, void *context), void *context)
{
    if (touch.start >= touch.end)
        return;
    Toucher toucher = {{op, touch.site, touch.writes, touch.atomic, touch.early}, on_conflict, context};
    SbOrderSpan *exact = find_exactly(history->spans, touch.start, touch.end);
    if (exact) {
        touch_span(history, exact, &toucher);
        return;
    }

    SbOrderSpan *below = NULL, *inside = NULL, *above = NULL, *touched = NULL, *last = NULL;
    history->added += sb_spans_split(history->spans, touch.start, &below, &inside);
    history->added += sb_spans_split(inside, touch.end, &inside, &above);
    SbOrderSpan *next = sb_spans_pop(&inside);
    for (uint64_t at = touch.start; at < touch.end;) {
        SbOrderSpan *span = next;
        if (next && next->start == at)
            next = sb_spans_pop(&inside);
        else
            span = sb_span_new(at, next ? next->start : touch.end);
        at = span->end;
        touch_span(history, span, &toucher);
        if (last && sb_spans_alike(last, span)) {
            last->end = at;
            sb_span_free(span);
        } else {
            touched = sb_spans_join(touched, span);
            last = span;
        }
    }
    history->spans = sb_spans_join(below, sb_spans_join(touched, above));
}

void sb_history_forget(SbOrderHistory *history, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    SbOrderSpan *below = NULL, *inside = NULL, *above = NULL;
    sb_spans_split(history->spans, start, &below, &inside);
    sb_spans_split(inside, end, &inside, &above);
    history->spans = sb_spans_join(below, above);
    sb_span_free(inside);
}

static SbPending pending_in(const SbOrderSpan *span)
{
    SbPending pending = SB_PENDING_NONE;
    for (uint32_t i = 0; i < span->count && pending != SB_PENDING_WRITTEN; i++)
        if (sb_order_op_pending(span->accesses[i].op))
            pending = span->accesses[i].writes ? SB_PENDING_WRITTEN : SB_PENDING_READ;
    return pending;
}

static bool continues(const SbOrderSpan *child, SbPending pending, bool adjacent)
{
    return child->pending == pending && (adjacent || pending == SB_PENDING_NONE);
}

static void summarize(SbOrderSpan *span, uint64_t stamp)
{
    const SbOrderSpan *left = span->left, *right = span->right;
    if ((left && left->stamp != stamp) || (right && right->stamp != stamp))
        return;
    SbPending own = pending_in(span);
    bool uniform = (!left || continues(left, own, left->high == span->start)) &&
                   (!right || continues(right, own, right->low == span->end));
    span->pending = uniform ? own : SB_PENDING_MIXED;
    span->low = left ? left->low : span->start;
    span->high = right ? right->high : span->end;
    span->stamp = stamp;
}

/* Drops retired accesses in the range and summarizes what remains, so that the next visit need not look again. */
static SbOrderSpan *tidy(SbOrderSpan *tree, uint64_t start, uint64_t end, uint64_t stamp)
{
    if (!tree || tree->stamp == stamp)
        return tree;
    if (start < tree->start)
        tree->left = tidy(tree->left, start, end, stamp);
    if (end > tree->end)
        tree->right = tidy(tree->right, start, end, stamp);
    prune(tree, NULL);
    if (tree->count) {
        summarize(tree, stamp);
        return tree;
    }
    SbOrderSpan *rest = sb_spans_join(tree->left, tree->right);
    tree->left = tree->right = NULL;
    sb_span_free(tree);
    return rest;
}

static size_t count_accesses(const SbOrderSpan *tree)
{
    return tree ? tree->count + count_accesses(tree->left) + count_accesses(tree->right) : 0;
}

void sb_history_sweep(SbOrderHistory *history)
{
    enum { LEAST_GROWTH = 64 };
    if (history->added < 2 * history->survivors + LEAST_GROWTH)
        return;
    history->spans = tidy(history->spans, 0, UINT64_MAX, ++history->stamp);
    history->survivors = count_accesses(history->spans);
    history->added = 0;
}

void sb_history_host_waited(SbOrderHistory *history)
{
    history->stamp++;
    sb_history_sweep(history);
}

typedef struct {
    uint64_t start, end, stamp;
    void (*visit)(uint64_t start, uint64_t end, bool written, void *context);
    void *context;
    uint64_t run_start, run_end; /* held back, since the next bytes may continue it */
    SbPending run;
} Visitor;

static void end_run(const Visitor *visitor)
{
    if (visitor->run != SB_PENDING_NONE)
        visitor->visit(visitor->run_start, visitor->run_end, visitor->run == SB_PENDING_WRITTEN, visitor->context);
}

static void extend_run(Visitor *visitor, uint64_t start, uint64_t end, SbPending pending)
{
    start = start > visitor->start ? start : visitor->start;
    end = end < visitor->end ? end : visitor->end;
    if (pending == SB_PENDING_NONE || start >= end)
        return;
    if (pending != visitor->run || start != visitor->run_end) {
        end_run(visitor);
        visitor->run = pending;
        visitor->run_start = start;
    }
    visitor->run_end = end;
}

static void visit_tree(Visitor *visitor, const SbOrderSpan *tree)
{
    if (!tree)
        return;
    if (tree->stamp == visitor->stamp && tree->pending != SB_PENDING_MIXED) {
        extend_run(visitor, tree->low, tree->high, tree->pending);
        return;
    }
    if (visitor->start < tree->start)
        visit_tree(visitor, tree->left);
    extend_run(visitor, tree->start, tree->end, pending_in(tree));
    if (visitor->end > tree->end)
        visit_tree(visitor, tree->right);
}

void sb_history_each_pending(SbOrderHistory *history, uint64_t start, uint64_t end,
                             void (*visit)(uint64_t start, uint64_t end, bool written, void *context), void *context)
{
    history->spans = tidy(history->spans, start, end, history->stamp);
    Visitor visitor = {.start = start, .end = end, .stamp = history->stamp, .visit = visit, .context = context};
    visit_tree(&visitor, history->spans);
    end_run(&visitor);
}
