#include "sim/execute/collective.h"

#include "sim/device/checker.h"
#include "sim/device/describe.h"
#include "sim/execute/lanes.h"
#include "sim/execute/matrix_access.h"
#include "sim/isa/half_product.h"

static SbLanes members_of(const SbWarp *warp, const SbOp *op, unsigned lane)
{
    return ((const uint32_t *)sb_row(warp->rows, sb_op_source(op, 0)))[lane] | sb_lane_bit(lane);
}

/* The lane that gives the value, which is the taker itself if the wanted one lies outside its segment. */
static unsigned shuffle_source(const SbWarp *warp, const SbOp *op, int lane, bool *in_range)
{
    int b = (int)(((const uint32_t *)sb_row(warp->rows, sb_op_source(op, 2)))[lane] % SB_WARP_SIZE);
    uint32_t c = ((const uint32_t *)sb_row(warp->rows, sb_op_source(op, 3)))[lane];
    int segment = (int)(c >> 8) & 31, lowest = lane & segment, limit = lowest | ((int)(c & 31) & ~segment);
    int wanted = op->mode == SB_SHUFFLE_UP          ? lane - b
                 : op->mode == SB_SHUFFLE_DOWN      ? lane + b
                 : op->mode == SB_SHUFFLE_BUTTERFLY ? lane ^ b
                                                    : lowest | (b & ~segment);
    *in_range = op->mode == SB_SHUFFLE_UP ? wanted >= limit : wanted <= limit;
    return *in_range ? wanted : lane;
}

static void shuffle(SbWarp *warp, const SbOp *op, SbLanes lanes, SbLanes group)
{
    const uint32_t *given = sb_row(warp->rows, sb_op_source(op, 1));
    _Alignas(32) uint32_t values[SB_WARP_SIZE] = {0}, valid[SB_WARP_SIZE] = {0};
    SbLanes source_lanes[SB_WARP_SIZE];
    bool reads_absent = false;
    SB_EACH_LANE (lane, lanes) {
        bool in_range;
        unsigned source = shuffle_source(warp, op, (int)lane, &in_range);
        source_lanes[lane] = group & sb_lane_bit(source);
        values[lane] = source_lanes[lane] ? given[source] : 0;
        valid[lane] = in_range;
        reads_absent |= !source_lanes[lane];
    }
    if (warp->traced || reads_absent)
        SB_NOTIFY(warp->device, on_exchange, warp, op, lanes, source_lanes);
    sb_row_merge(sb_row(warp->rows, op->rows[0]), values, false, lanes);
    sb_row_merge(sb_row(warp->rows, op->rows[1]), valid, false, lanes);
}

static uint32_t vote(const SbWarp *warp, const SbOp *op, SbLanes members)
{
    SbLanes set = members & sb_row_lanes(sb_row(warp->rows, sb_op_source(op, 1)));
    if (op->mode == SB_VOTE_BALLOT)
        return set;
    return op->mode == SB_VOTE_ANY ? set != 0 : set == members || (op->mode == SB_VOTE_UNIFORM && set == 0);
}

static SbLanes matching(const SbWarp *warp, const SbOp *op, SbLanes members, unsigned lane)
{
    SbLanes alike = 0;
    SB_EACH_LANE (other, members)
        alike |= sb_lane_source(warp, op, 1, other) == sb_lane_source(warp, op, 1, lane) ? sb_lane_bit(other) : 0;
    return op->mode == SB_VOTE_ANY || alike == members ? alike : 0;
}

static uint32_t reduce(const SbWarp *warp, const SbOp *op, SbLanes members)
{
    uint32_t result = sb_lane_source(warp, op, 1, sb_first_lane(members));
    SB_EACH_LANE (other, op->atomic->is_float ? members : members & (members - 1))
        result = op->atomic->apply(result, sb_lane_source(warp, op, 1, other), 0);
    return result;
}

/* Votes, matches, reductions and elections: each lane's result depends on all the members. */
static void combine_values(SbWarp *warp, const SbOp *op, SbLanes lanes, SbLanes group)
{
    SbLanes source_lanes[SB_WARP_SIZE], previous = 0;
    SB_EACH_LANE (lane, lanes)
        source_lanes[lane] = members_of(warp, op, lane) & group;
    if (warp->traced)
        SB_NOTIFY(warp->device, on_exchange, warp, op, lanes, source_lanes);
    uint32_t result = 0;
    SB_EACH_LANE (lane, lanes) {
        if (op->kind == SB_OP_MATCH)
            result = matching(warp, op, source_lanes[lane], lane);
        else if (op->kind == SB_OP_ELECT)
            result = sb_first_lane(source_lanes[lane]);
        else if (source_lanes[lane] != previous)
            result = op->kind == SB_OP_VOTE ? vote(warp, op, source_lanes[lane]) : reduce(warp, op, source_lanes[lane]);
        previous = source_lanes[lane];
        sb_lane_set(warp->rows, op, 0, lane, result);
        sb_lane_set(warp->rows, op, 1, lane, op->kind == SB_OP_ELECT ? result == lane : result != 0);
    }
}

static void multiply(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    void *rows[SB_MOST_OPERANDS];
    for (unsigned i = 0; i < op->destination_count + op->source_count; i++)
        rows[i] = sb_row(warp->rows, op->rows[i]);
    if (warp->traced)
        SB_NOTIFY(warp->device, on_exchange, warp, op, lanes, NULL);
    (sb_half_product_applies(op->matrix) ? sb_half_product : sb_matrix_compute)(
        op->matrix, rows, (const void *const *)rows + op->destination_count + 1);
}

/* Gives `lanes`, which are all at `op`, their results. `group` is all the lanes that take part. */
static void give_results(SbWarp *warp, const SbOp *op, SbLanes lanes, SbLanes group)
{
    if (op->kind == SB_OP_SHUFFLE)
        shuffle(warp, op, lanes, group);
    else if (op->kind == SB_OP_MATRIX && op->matrix->kind == SB_MATRIX_COMPUTE)
        multiply(warp, op, lanes);
    else if (op->kind == SB_OP_MATRIX)
        sb_matrix_access(warp, op, lanes);
    else if (op->kind != SB_OP_SYNC_WARP)
        combine_values(warp, op, lanes, group);
}

static void order_memory(SbWarp *warp, const SbOp *op, SbLanes group)
{
    if (group == warp->live) {
        sb_notify_sync(SB_SYNC_WARP, warp, op, group, 0);
        return;
    }
    static const SbSyncKind steps[] = {SB_SYNC_ARRIVE, SB_SYNC_COMPLETE, SB_SYNC_WAIT, SB_SYNC_RESET};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        sb_notify_sync(steps[i], warp, op, group, SB_KEY_PART_OF_WARP);
}

static const SbOp *op_of(const SbWarp *warp, unsigned lane)
{
    return &warp->grid->decoded->ops[warp->pcs[lane]];
}

/* Those of the lane's members who wait at an operation of its kind, with its mask. */
static SbLanes matching_lanes(const SbWarp *warp, unsigned lane)
{
    const SbOp *op = op_of(warp, lane);
    SbLanes members = members_of(warp, op, lane), present = 0;
    SB_EACH_LANE (other, members & warp->at_collective) {
        const SbOp *theirs = op_of(warp, other);
        bool alike = theirs == op ||
                     (theirs->kind == op->kind && theirs->mode == op->mode && !op->is_aligned && !theirs->is_aligned);
        if (alike && ((members_of(warp, theirs, other) ^ members) & warp->live) == 0)
            present |= sb_lane_bit(other);
    }
    return present;
}

/* In unoptimised code a shuffle is a function of its own, so its callers decide. */
static bool orders_lanes(const SbWarp *warp, const SbOp *op, unsigned lane)
{
    const GArray *frames = warp->frames[lane];
    for (size_t depth = 0; frames && depth < frames->len; depth++)
        if (warp->grid->decoded->ops[g_array_index(frames, SbCallFrame, depth).call].orders_lanes)
            return true;
    return op->orders_lanes;
}

static void complete_collective(SbWarp *warp, SbLanes group)
{
    unsigned first = sb_first_lane(group);
    if (orders_lanes(warp, op_of(warp, first), first))
        order_memory(warp, op_of(warp, first), group);
    for (SbLanes rest = group; rest;) {
        const SbOp *op = op_of(warp, sb_first_lane(rest));
        SbLanes lanes = 0;
        SB_EACH_LANE (lane, rest)
            lanes |= op_of(warp, lane) == op ? sb_lane_bit(lane) : 0;
        give_results(warp, op, lanes, group);
        rest &= ~lanes;
    }
    sb_warp_release(warp, group);
}

void sb_collective_settle(SbWarp *warp, bool forced)
{
    if (forced)
        complete_collective(warp, matching_lanes(warp, sb_first_lane(warp->at_collective)));
    for (SbLanes rest = warp->at_collective; rest;) {
        unsigned lane = sb_first_lane(rest);
        SbLanes group = matching_lanes(warp, lane);
        if (group == (members_of(warp, op_of(warp, lane), lane) & warp->live))
            complete_collective(warp, group);
        rest &= ~group;
    }
}

/* The run goes on as if all were well, to show what else is wrong. */
static void report_misuse(SbWarp *warp, const SbOp *op, unsigned lane, SbFinding finding)
{
    finding.cause = SB_CAUSE_BARRIER_DIVERGENCE;
    sb_report_misuse(warp, lane, op, finding);
}

/* PTX ISA, "shfl.sync" and its kin: the behaviour is undefined if the executing thread is not in the mask. */
static void check_membership(SbWarp *warp, const SbOp *op, SbLanes lanes, const uint32_t *masks)
{
    SB_EACH_LANE (lane, lanes)
        if (!(masks[lane] & sb_lane_bit(lane)))
            return report_misuse(
                warp, op, lane,
                (SbFinding){.message =
                                "a lane executes a warp-wide operation with a mask that leaves the lane itself out",
                            .why = "the result is undefined unless every lane that executes it is named in its mask",
                            .repair = "name every lane that gets here, or let only the named lanes get here"});
}

void sb_collective_arrive(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    const uint32_t *masks = sb_row(warp->rows, sb_op_source(op, 0));
    SbLanes common = SB_ALL_LANES;
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
        common &= masks[lane];
    if ((common & lanes) != lanes)
        check_membership(warp, op, lanes, masks);
    /* PTX ISA, "mma" and the others with .aligned: the behaviour is undefined if any thread of the warp has exited. */
    if (op->is_aligned && warp->live != SB_ALL_LANES)
        report_misuse(warp, op, sb_first_lane(lanes),
                      (SbFinding){.message = "a warp executes a matrix instruction without all of its 32 lanes",
                                  .why = "the result is undefined if a lane has exited, or lies beyond the block",
                                  .repair = "keep whole warps alive, and guard only their loads and stores"});
    if (lanes == warp->live && (common & lanes) == lanes) {
        if (orders_lanes(warp, op, sb_first_lane(lanes)))
            order_memory(warp, op, lanes);
        give_results(warp, op, lanes, lanes);
        return;
    }
    sb_warp_set_aside(warp, lanes, warp->pc - 1);
    warp->at_collective |= lanes;
    sb_collective_settle(warp, false);
}
