/* Tells the copies that a compiler made of one __syncthreads() from barriers that differ in the source.
 *
 * Threads whose loops have different lengths meet at different copies when a loop is unrolled and given a remainder.
 * That is the only way in which nvcc copies a barrier under a condition that threads may disagree on. Different lines
 * prove that two barriers differ, but one line does not prove the opposite, since a macro puts all its barriers on one.
 */
#include "sim/decode/decoder.h"

/* Code that the compiler merged has line 0, which may stand for any. */
static bool may_share_origin(const SbOp *a, const SbOp *b)
{
    const SbPtxOrigin *one = a->instruction->origin, *other = b->instruction->origin;
    if (!one || !other)
        return false;
    for (; one && other; one = one->inlined_at, other = other->inlined_at)
        if (one->file != other->file || one->line != other->line || one->column != other->column)
            return one->line == 0 || other->line == 0;
    return one == other;
}

/* The nearest access to shared or global memory, before or after the barrier; NULL if another barrier comes first. */
static const SbOp *neighbour(const SbOp *ops, const SbRoutine *routine, uint32_t at, int step)
{
    for (at += step; at - routine->entry < routine->end - routine->entry && ops[at].kind != SB_OP_BARRIER; at += step)
        if (ops[at].memory.element_size && ops[at].memory.space <= SB_SPACE_SHARED && !ops[at].memory.in_frame)
            return &ops[at];
    return NULL;
}

static bool has_like_neighbour(const SbOp *ops, const SbRoutine *routine, uint32_t a, uint32_t b)
{
    for (int step = -1; step <= 1; step += 2) {
        const SbOp *one = neighbour(ops, routine, a, step), *other = neighbour(ops, routine, b, step);
        if (one == other || (one && other && one->kind == other->kind && one->memory.space == other->memory.space))
            return true;
    }
    return false;
}

/* By operation: whether it can follow `start` without a jump backwards. The caller frees it. */
static bool *reached_forwards(const SbOp *ops, const SbRoutine *routine, uint32_t start)
{
    bool *reached = g_new0(bool, routine->end + 1);
    reached[start] = true;
    for (uint32_t at = start; at < routine->end; at++) {
        size_t count;
        const uint32_t *targets = sb_op_jumps(&ops[at], &count);
        for (size_t i = 0; reached[at] && i < count; i++)
            reached[targets[i]] = true;
        reached[at + 1] |= reached[at] && sb_op_falls_through(&ops[at]);
    }
    return reached;
}

typedef struct {
    uint32_t at;
    bool in_loop;
} Barrier;

/* From the last to the first. */
static GArray *list_barriers(const SbOp *ops, const SbRoutine *routine)
{
    GArray *barriers = g_array_new(false, false, sizeof(Barrier));
    uint32_t loop_start = UINT32_MAX;
    for (uint32_t at = routine->end; at-- > routine->entry;) {
        loop_start = ops[at].kind == SB_OP_BRANCH ? MIN(loop_start, ops[at].target) : loop_start;
        if (ops[at].kind == SB_OP_BARRIER && ops[at].must_agree)
            g_array_append_val(barriers, ((Barrier){at, loop_start <= at}));
    }
    return barriers;
}

static void find_copies(SbOp *ops, const SbRoutine *routine)
{
    g_autoptr(GArray) list = list_barriers(ops, routine);
    const Barrier *barriers = (const Barrier *)(void *)list->data;
    for (size_t i = 0; i < list->len; i++)
        ops[barriers[i].at].target = barriers[i].at;
    for (size_t i = list->len; i-- > 0;) {
        const Barrier *first = &barriers[i];
        g_autofree bool *reached = NULL;
        for (const Barrier *later = barriers; later < first; later++) {
            if (ops[later->at].target != later->at || !(first->in_loop || later->in_loop) ||
                !may_share_origin(&ops[first->at], &ops[later->at]))
                continue;
            reached = reached ? reached : reached_forwards(ops, routine, first->at);
            if (reached[later->at] && has_like_neighbour(ops, routine, first->at, later->at))
                ops[later->at].target = ops[first->at].target;
        }
    }
}

void sb_find_barrier_copies(SbDecodedKernel *decoded)
{
    for (size_t i = 0; i < decoded->routine_count; i++)
        find_copies(decoded->ops, &decoded->routines[i]);
}
