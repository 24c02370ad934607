#include "sim/coverage.h"

SbExecuted *sb_executed_new(SbPool *pool, const SbDecodedKernel *const *kernels, size_t count)
{
    SbExecuted *executed = SB_NEW(pool, SbExecuted, 1);
    *executed = (SbExecuted){kernels, count, .executed = SB_NEW(pool, bool *, count)};
    for (size_t i = 0; i < count; i++)
        executed->executed[i] = SB_NEW(pool, bool, kernels[i]->op_count);
    return executed;
}

void sb_executed_merge(SbExecuted *all, const SbExecuted *more)
{
    all->wrote_output |= more->wrote_output;
    for (size_t i = 0; i < all->kernel_count; i++)
        for (size_t at = 0; at < all->kernels[i]->op_count; at++)
            all->executed[i][at] |= more->executed[i][at];
}

static bool accesses_or_synchronises(const SbOp *op)
{
    switch (op->kind) {
    case SB_OP_LOAD:
    case SB_OP_STORE:
        return op->memory.space <= SB_SPACE_SHARED && !op->memory.in_frame && !op->memory.reads_table;
    case SB_OP_MATRIX:
        return op->matrix->kind != SB_MATRIX_COMPUTE;
    default:
        return op->kind >= SB_OP_ATOMIC && op->kind <= SB_OP_ELECT;
    }
}

/* By function index: whether it does, itself or through its callees. The caller frees it. */
static bool *find_relevant_routines(const SbDecodedKernel *decoded)
{
    bool *relevant = g_new0(bool, decoded->routine_count);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < decoded->routine_count; i++)
            for (uint32_t at = decoded->routines[i].entry; !relevant[i] && at < decoded->routines[i].end; at++) {
                const SbOp *op = &decoded->ops[at];
                const SbPtxFunction *callee = op->kind == SB_OP_CALL ? sb_op_callee(op) : NULL;
                changed |= relevant[i] = callee ? relevant[callee->index] : accesses_or_synchronises(op);
            }
    }
    return relevant;
}

/* `places` maps each one to whether it ran. */
static void add_kernel(GHashTable *places, const SbDecodedKernel *decoded, const bool *executed)
{
    g_autofree bool *relevant = find_relevant_routines(decoded);
    for (size_t at = 0; at < decoded->op_count; at++) {
        const SbOp *op = &decoded->ops[at];
        const SbPtxFunction *callee = op->kind == SB_OP_CALL ? sb_op_callee(op) : NULL;
        if (op->in_toolkit ||
            !(callee ? relevant[callee->index] && !sb_is_math_routine(callee) : accesses_or_synchronises(op)))
            continue;
        for (const SbPlace *place = op->place; place; place = place->caller)
            if (executed[at] || !g_hash_table_contains(places, place))
                g_hash_table_insert(places, (void *)place, GINT_TO_POINTER(executed[at]));
    }
}

static int compare_lines(const void *left, const void *right)
{
    const SbLineCoverage *a = left, *b = right;
    int order = strcmp(a->file, b->file);
    return order ? order : a->line - b->line;
}

const SbRunCoverage *sb_executed_lines(SbPool *pool, const SbExecuted *executed)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < executed->kernel_count; i++)
        add_kernel(places, executed->kernels[i], executed->executed[i]);
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(SbLineCoverage));
    GHashTableIter iterator;
    void *place, *ran;
    for (g_hash_table_iter_init(&iterator, places); g_hash_table_iter_next(&iterator, &place, &ran);)
        g_array_append_val(lines, ((SbLineCoverage){((SbPlace *)place)->at.file, ((SbPlace *)place)->at.line, ran}));
    g_array_sort(lines, compare_lines);

    SbRunCoverage *coverage = SB_NEW(pool, SbRunCoverage, 1);
    coverage->wrote_output = executed->wrote_output;
    SbLineCoverage *last = NULL;
    for (size_t i = 0; i < lines->len; i++) {
        const SbLineCoverage *line = &g_array_index(lines, SbLineCoverage, i);
        if (!last || compare_lines(last, line) != 0) {
            const char *file =
                last && strcmp(last->file, line->file) == 0 ? last->file : sb_pool_strdup(pool, line->file);
            last = SB_APPEND(pool, coverage->lines, coverage->line_count);
            *last = (SbLineCoverage){file, line->line, false};
        }
        last->ran |= line->ran;
    }
    return coverage;
}
