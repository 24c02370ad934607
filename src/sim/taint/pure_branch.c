#include "sim/taint/pure_branch.h"

enum { DEEPEST_CALLS = 4, MOST_CANDIDATES = 64 };

static bool is_pure(const SbDecodedKernel *decoded, const SbOp *op, unsigned depth);

static bool calls_pure_function(const SbDecodedKernel *decoded, const SbOp *call, unsigned depth)
{
    const SbPtxFunction *callee = sb_op_callee(call);
    if (!callee || sb_is_math_routine(callee) || depth == DEEPEST_CALLS)
        return callee && sb_is_math_routine(callee);
    const SbRoutine *routine = &decoded->routines[callee->index];
    for (const SbOp *op = decoded->ops + routine->entry; op < decoded->ops + routine->end; op++)
        if (op->kind != SB_OP_RETURN && !is_pure(decoded, op, depth + 1))
            return false;
    return true;
}

static bool is_pure(const SbDecodedKernel *decoded, const SbOp *op, unsigned depth)
{
    switch (op->kind) {
    case SB_OP_COMPUTE:
    case SB_OP_PARAMETER:
    case SB_OP_CLOCK:
    case SB_OP_BRANCH:
        return true;
    case SB_OP_LOAD:
        return op->memory.strength == SB_PLAIN;
    case SB_OP_TEXTURE:
        return op->destination_count > 0;
    case SB_OP_STORE:
        return op->memory.space == SB_SPACE_LOCAL || op->memory.in_frame;
    case SB_OP_CALL:
        return calls_pure_function(decoded, op, depth);
    default:
        return false;
    }
}

bool sb_op_is_pure(const SbDecodedKernel *decoded, const SbOp *op)
{
    return is_pure(decoded, op, 0);
}

/* Marks the operations between the branch and `join`. False if an effect can be reached without passing `join`. */
static bool explore(const SbDecodedKernel *decoded, uint32_t branch, uint32_t join, bool *between)
{
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint32_t));
    memset(between, 0, decoded->op_count);
    g_array_append_val(pending, branch);
    for (size_t i = 0; i < pending->len; i++)
        for (uint32_t at = g_array_index(pending, uint32_t, i); at != join && !between[at]; at++) {
            const SbOp *op = &decoded->ops[at];
            if (!sb_op_is_pure(decoded, op))
                return false;
            between[at] = true;
            if (op->kind == SB_OP_BRANCH)
                g_array_append_val(pending, op->target);
            if (!sb_op_falls_through(op))
                break;
        }
    return true;
}

/* The join lies on every path from the branch to an effect, so the jump targets along the shortest such path are tried
 * in turn. The caller frees the list, which runs backwards. */
static GArray *candidate_joins(const SbDecodedKernel *decoded, uint32_t branch)
{
    g_autofree uint32_t *came_from = g_new0(uint32_t, decoded->op_count + 1);
    g_autofree bool *is_target = g_new0(bool, decoded->op_count + 1);
    for (const SbOp *op = decoded->ops; op < decoded->ops + decoded->op_count; op++)
        if (op->kind == SB_OP_BRANCH)
            is_target[op->target] = true;
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint32_t));
    GArray *path = g_array_new(false, false, sizeof(uint32_t));
    g_array_append_val(pending, branch);
    came_from[branch] = branch + 1;
    for (size_t i = 0; i < pending->len; i++) {
        uint32_t at = g_array_index(pending, uint32_t, i);
        const SbOp *op = &decoded->ops[at];
        if (!sb_op_is_pure(decoded, op)) {
            for (; at != branch; at = came_from[at] - 1)
                if (is_target[at])
                    g_array_append_val(path, at);
            break;
        }
        uint32_t next[] = {sb_op_falls_through(op) ? at + 1 : at, op->kind == SB_OP_BRANCH ? op->target : at};
        for (size_t k = 0; k < G_N_ELEMENTS(next); k++)
            if (!came_from[next[k]]) {
                came_from[next[k]] = at + 1;
                g_array_append_val(pending, next[k]);
            }
    }
    return path;
}

const SbPureBranch *sb_analyse_branch(SbPool *pool, const SbDecodedKernel *decoded, const SbOp *branch)
{
    SbPureBranch *pure = SB_NEW(pool, SbPureBranch, 1);
    uint32_t start = branch - decoded->ops;
    g_autoptr(GArray) candidates = candidate_joins(decoded, start);
    g_autofree bool *between = g_new0(bool, decoded->op_count), *listed = g_new0(bool, decoded->row_count);
    for (size_t i = 0; !pure->join && i < MIN(candidates->len, MOST_CANDIDATES); i++) {
        uint32_t join = g_array_index(candidates, uint32_t, candidates->len - 1 - i);
        pure->join = explore(decoded, start, join, between) ? join : 0;
    }
    for (size_t at = 0; pure->join && at < decoded->op_count; at++)
        for (unsigned i = 0; between[at] && i < decoded->ops[at].destination_count; i++) {
            SbRow row = decoded->ops[at].rows[i];
            if (!listed[row])
                *SB_APPEND(pool, pure->rows, pure->row_count) = row;
            listed[row] = true;
        }
    return pure;
}
