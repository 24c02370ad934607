#include "sim/taint/registers.h"

#include "sim/taint/pure_branch.h"
#include "sim/taint/undefined_report.h"

/* A loop that an undefined value keeps going for this long decides whether anything is stored at all. */
enum { LONGEST_PURE_BRANCH = 1 << 18 };

static void check_use(SbUndefined *checker, SbWarp *warp, const SbOp *op, SbRow row, SbLanes lanes, const char *what)
{
    SbTaint taint = sb_rows_in_use(checker, warp)->taints[row];
    if (taint.lanes & lanes)
        sb_report_undefined_use(checker, taint.origin, warp, sb_first_lane(taint.lanes & lanes), op, what);
}

/* A bit for each source that says where to go or what to touch, as opposed to data that only moves. */
static unsigned control_sources(const SbOp *op)
{
    /* By their places among the sources, which SbOpKind lists. */
    enum { ADDRESS = 1 << 0, MEMBERS = 1 << 0, LANE_AND_CLAMP = 3 << 2, ADDRESS_AND_STRIDE = 3 << 1 };
    unsigned expected = (op->memory.element_count == 2 ? 3 : 1) << 1;
    switch (op->kind) {
    case SB_OP_STORE:
    case SB_OP_ATOMIC:
        return ADDRESS | (op->memory.is_swap ? expected : 0) | (op->memory.is_async ? 1u << (op->source_count - 1) : 0);
    case SB_OP_TENSOR_MOVE:
        return ADDRESS;
    case SB_OP_WGMMA:
        return (1u << SB_WGMMA_METADATA) - 1;
    case SB_OP_TEXTURE:
        return op->destination_count > 0 ? UINT_MAX : (2u << op->texture->coordinate_count) - 1;
    case SB_OP_VOTE:
    case SB_OP_MATCH:
    case SB_OP_REDUX:
        return MEMBERS;
    case SB_OP_SHUFFLE:
        return MEMBERS | LANE_AND_CLAMP;
    case SB_OP_MATRIX:
        return op->matrix->kind == SB_MATRIX_COMPUTE ? 0 : MEMBERS | ADDRESS_AND_STRIDE;
    default:
        return UINT_MAX;
    }
}

static const SbPureBranch *analysis_of(SbUndefined *checker, const SbDecodedKernel *decoded, const SbOp *branch)
{
    const SbPureBranch *pure = g_hash_table_lookup(checker->branches, branch);
    if (!pure)
        g_hash_table_insert(checker->branches, (void *)branch,
                            (void *)(pure = sb_analyse_branch(checker->device->state.pool, decoded, branch)));
    return pure;
}

/* Whichever way a lane went, all that either arm sets depends on its condition. */
static void leave_branches(SbUndefined *checker, SbUndefinedRows *rows, SbWarp *warp, const SbOp *op)
{
    const SbDecodedKernel *decoded = warp->grid->decoded;
    for (SbLanes rest = rows->in_branch & warp->active; rest;) {
        unsigned first = sb_first_lane(rest);
        const SbPureBranch *pure = rows->branches[first];
        SbLanes alike = 0;
        SB_EACH_LANE (lane, rest)
            alike |= rows->branches[lane] == pure ? sb_lane_bit(lane) : 0;
        rest &= ~alike;
        if (op != &decoded->ops[pure->join])
            continue;
        for (size_t i = 0; i < pure->row_count; i++)
            sb_bits_taint(rows, pure->rows[i], decoded->is_wide[pure->rows[i]], alike, rows->branch_origin);
        rows->in_branch &= ~alike;
    }
    rows->steps_in_branch = rows->in_branch ? rows->steps_in_branch + ((rows->in_branch & warp->active) != 0) : 0;
    if (rows->steps_in_branch > LONGEST_PURE_BRANCH) {
        sb_report_undefined_use(checker, rows->branch_origin, warp, sb_first_lane(rows->in_branch), op, "a branch");
        rows->in_branch = 0;
    }
}

/* Returns the lanes whose results depend on an undefined guard. */
static SbTaint follow_guard(SbUndefined *checker, SbUndefinedRows *rows, SbWarp *warp, const SbOp *op)
{
    SbTaint taint = rows->taints[op->guard];
    taint.lanes &= warp->active & ~rows->in_branch;
    if (!taint.lanes)
        return taint;
    if (op->kind != SB_OP_BRANCH && op->kind != SB_OP_STORE && op->kind != SB_OP_CALL &&
        sb_op_is_pure(warp->grid->decoded, op))
        return taint;
    const SbPureBranch *pure = op->kind == SB_OP_BRANCH ? analysis_of(checker, warp->grid->decoded, op) : NULL;
    if (pure && pure->join) {
        SB_EACH_LANE (lane, taint.lanes)
            rows->branches[lane] = pure;
        rows->in_branch |= taint.lanes;
        rows->branch_origin = taint.origin;
    } else {
        sb_report_undefined_use(checker, taint.origin, warp, sb_first_lane(taint.lanes), op, "a branch");
    }
    return (SbTaint){0};
}

/* The math library indexes its own tables, and in its slow paths a local array, with any argument at all. */
static SbLanes lanes_free_to_index(const SbUndefinedRows *rows, const SbOp *op)
{
    bool is_local = (op->kind == SB_OP_LOAD || op->kind == SB_OP_STORE) &&
                    (op->memory.space == SB_SPACE_LOCAL || op->memory.in_frame);
    return op->memory.reads_table ? SB_ALL_LANES : is_local ? rows->in_branch : 0;
}

/* Returns the lanes that load from an undefined index. */
static SbTaint follow_effect(SbUndefined *checker, SbUndefinedRows *rows, SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbLanes free = lanes_free_to_index(rows, op);
    SbTaint index = free ? rows->taints[sb_op_source(op, 0)] : (SbTaint){0};
    index.lanes &= free & lanes;
    for (unsigned i = 0, controls = control_sources(op); controls && i < op->source_count; i++, controls >>= 1)
        if (controls & 1)
            check_use(checker, warp, op, sb_op_source(op, i), lanes & ~free,
                      op->kind == SB_OP_BARRIER ? "a barrier" : "an address");
    /* These may share a register between a source and the result, and set the result later. */
    bool sets_later = op->kind == SB_OP_ATOMIC || op->kind == SB_OP_WGMMA ||
                      (op->kind == SB_OP_MATRIX && op->matrix->kind == SB_MATRIX_COMPUTE);
    for (unsigned i = 0; !sets_later && i < op->destination_count; i++)
        sb_bits_define(rows, op->rows[i], sb_op_is_wide(op, i), lanes);
    return index;
}

static void taint_results(SbUndefinedRows *rows, const SbOp *op, SbTaint taint)
{
    for (unsigned i = 0; taint.lanes && i < op->destination_count; i++)
        sb_bits_taint(rows, op->rows[i], sb_op_is_wide(op, i), taint.lanes, taint.origin);
}

void sb_undefined_on_operation(void *state, SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbUndefined *checker = state;
    SbUndefinedRows *rows = sb_rows_in_use(checker, warp);
    if (!rows || (!rows->tainted_count && !rows->in_branch)) {
        warp->traced &= ~(1 << checker->slot);
        return;
    }
    if (rows->in_branch)
        leave_branches(checker, rows, warp, op);
    SbTaint guard = follow_guard(checker, rows, warp, op);
    if (op->kind == SB_OP_COMPUTE)
        sb_bits_compute(rows, warp, op, lanes);
    else
        taint_results(rows, op, follow_effect(checker, rows, warp, op, lanes));
    taint_results(rows, op, guard);
}

void sb_undefined_on_exchange(void *state, SbWarp *warp, const SbOp *op, SbLanes lanes, const SbLanes *source_lanes)
{
    SbUndefined *checker = state;
    SbTaintOrigin absent = 0;
    SB_EACH_LANE (lane, source_lanes && !checker->follows_races ? lanes : 0)
        absent = absent || source_lanes[lane] ? absent
                                              : sb_new_origin(checker, SB_FROM_ABSENT_LANE, warp, lane, op, NULL, 0);
    SbUndefinedRows *rows = absent ? sb_undefined_rows(checker, warp) : sb_rows_in_use(checker, warp);
    if (rows)
        sb_bits_exchange(rows, op, lanes, source_lanes, absent);
}
