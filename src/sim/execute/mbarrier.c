#include "sim/execute/mbarrier.h"

#include <assert.h>

#include "sim/device/checker.h"
#include "sim/device/describe.h"
#include "sim/execute/address.h"
#include "sim/execute/lanes.h"

enum { LARGEST_COUNT = (1 << 20) - 1 };

/* An mbarrier, in the eight bytes of shared memory that it is given. */
typedef struct {
    uint64_t valid : 1, phase : 1, expected : 20, pending : 20;
    int64_t bytes : 22;
} Mbarrier;

static_assert(sizeof(Mbarrier) == 8, "an mbarrier fills one .b64");

/* PTX ISA, "mbarrier": its life cycle, and the ranges of its counts. NULL if the operation is legal. */
static const char *mbarrier_misuse(const SbOp *op, SbMbarrierMode mode, uint64_t operand, const Mbarrier *barrier)
{
    bool arrives = mode == SB_MBARRIER_ARRIVE || mode == SB_MBARRIER_DROP || mode == SB_MBARRIER_TRACK_COPIES;
    if (mode == SB_MBARRIER_INIT)
        return operand == 0 || operand > LARGEST_COUNT ? "an mbarrier's count has to lie between 1 and 2^20 - 1" : NULL;
    if (!barrier->valid)
        return "an mbarrier is used that has not been initialised, or has been invalidated";
    if (arrives && operand > barrier->pending)
        return "an mbarrier gets more arrivals in one phase than it expects";
    if (mode == SB_MBARRIER_EXPECT && barrier->bytes + (int64_t)operand > LARGEST_COUNT)
        return "an mbarrier cannot expect more than 2^20 - 1 bytes";
    if (mode == SB_MBARRIER_COMPLETE && barrier->bytes - (int64_t)operand < -LARGEST_COUNT)
        return "an mbarrier gets 2^20 bytes more than it expects";
    bool completes = arrives && operand == barrier->pending && barrier->bytes == 0;
    return completes && SB_PTX_IS(op->instruction, ".noComplete")
               ? "an arrival with .noComplete completes its mbarrier's phase"
               : NULL;
}

/* Returns the operation's result. */
static uint64_t operate(SbWarp *warp, const SbOp *op, unsigned lane, SbMbarrierMode mode, uint64_t operand,
                        Mbarrier *barrier, uint32_t key)
{
    SbLanes own = sb_lane_bit(lane);
    uint64_t phase = barrier->phase, pending = barrier->pending;
    const char *misuse = mbarrier_misuse(op, mode, operand, barrier);
    if (misuse) {
        sb_fault_undefined(warp, lane, op, misuse);
        return 0;
    }
    switch (mode) {
    case SB_MBARRIER_INIT:
    case SB_MBARRIER_INVALIDATE:
        *barrier = (Mbarrier){.valid = mode == SB_MBARRIER_INIT, .expected = operand, .pending = operand};
        sb_notify_sync(SB_SYNC_RESET, warp, op, own, key);
        warp->device->watching = false;
        return 0;
    case SB_MBARRIER_TEST:
    case SB_MBARRIER_TEST_PARITY:
        return (operand & 1) != phase;
    case SB_MBARRIER_DROP:
    case SB_MBARRIER_ARRIVE:
        barrier->expected -= mode == SB_MBARRIER_DROP ? operand : 0;
        barrier->pending -= operand;
        sb_notify_sync(SB_SYNC_ARRIVE, warp, op, own, key);
        break;
    case SB_MBARRIER_TRACK_COPIES:
        barrier->pending -= operand;
        sb_notify_sync(SB_SYNC_SIGNAL_COPIES, warp, op, own, key);
        break;
    case SB_MBARRIER_EXPECT:
        barrier->bytes += (int64_t)operand;
        break;
    case SB_MBARRIER_COMPLETE:
        barrier->bytes -= (int64_t)operand;
        break;
    }
    if (barrier->pending == 0 && barrier->bytes == 0) {
        *barrier =
            (Mbarrier){.valid = true, .phase = !phase, .expected = barrier->expected, .pending = barrier->expected};
        sb_notify_sync(SB_SYNC_COMPLETE, warp, op, own, key);
    }
    warp->device->watching = false;
    warp->device->progressed = true;
    return phase | pending << 1;
}

static uint64_t operate_in_place(SbWarp *warp, const SbOp *op, unsigned lane, SbSpan mbarrier, SbMbarrierMode mode,
                                 uint64_t operand)
{
    Mbarrier barrier;
    memcpy(&barrier, sb_span_data(mbarrier), sizeof barrier);
    uint64_t result =
        operate(warp, op, lane, mode, operand, &barrier, sb_cluster_address(mbarrier.region, mbarrier.offset));
    memcpy(sb_span_data(mbarrier), &barrier, sizeof barrier);
    return result;
}

/* PTX ISA, "Support for mbarrier operations with shared memory": another block can only arrive and count bytes. */
static bool is_reachable(SbWarp *warp, const SbOp *op, unsigned lane, const SbRegion *region, SbMbarrierMode mode)
{
    bool may_be_remote = mode >= SB_MBARRIER_ARRIVE && mode <= SB_MBARRIER_COMPLETE;
    const char *problem = region->space != SB_SPACE_SHARED ? "an mbarrier has to lie in shared memory"
                          : region->block != warp->block && !may_be_remote
                              ? "only its own block can initialise an mbarrier, or wait on it"
                              : NULL;
    if (problem)
        sb_fault_at(warp, lane, op, "access", (SbFinding){.cause = SB_CAUSE_ILLEGAL_ACCESS, .message = problem});
    return !problem;
}

/* Lanes that wait on one mbarrier do so together, and go on sharing one clock. */
static void notify_waits(const SbAccess *access, SbLanes complete)
{
    while (complete) {
        uint64_t offset = access->offsets[sb_first_lane(complete)];
        SbLanes alike = 0;
        SB_EACH_LANE (lane, complete)
            alike |= access->offsets[lane] == offset ? sb_lane_bit(lane) : 0;
        sb_notify_sync(access->op->memory.acquires ? SB_SYNC_WAIT : SB_SYNC_WAIT_RELAXED, access->warp, access->op,
                       alike, sb_cluster_address(access->region, offset));
        complete &= ~alike;
    }
}

/* To the checkers, every use reads the word that the initialisation wrote. */
void sb_mbarrier(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    static const SbValues nothing;
    SbTargets targets;
    SbAccess access = {
        .warp = warp, .op = op, .kind = SB_ACCESS_READ, .size = sizeof(Mbarrier), .values = nothing.bytes};
    bool tests = op->mode == SB_MBARRIER_TEST || op->mode == SB_MBARRIER_TEST_PARITY;
    if (op->mode == SB_MBARRIER_INIT)
        access.kind = SB_ACCESS_WRITE;
    sb_targets_set(&targets, warp, op, lanes);
    while (sb_access_next(&access, &targets) &&
           is_reachable(warp, op, sb_first_lane(access.lanes), access.region, op->mode)) {
        SB_NOTIFY(warp->device, on_access, &access);
        SbLanes complete = 0;
        SB_EACH_LANE (lane, access.lanes) {
            SbSpan mbarrier = {access.region, access.offsets[lane], sizeof(Mbarrier)};
            uint64_t result = operate_in_place(warp, op, lane, mbarrier, op->mode, sb_lane_source(warp, op, 1, lane));
            sb_lane_set(warp->rows, op, 0, lane, result);
            complete |= tests && result ? sb_lane_bit(lane) : 0;
            if (op->memory.idioms.polls && !result)
                sb_note_poll(warp, op);
        }
        notify_waits(&access, complete);
    }
}

bool sb_mbarrier_at(SbWarp *warp, const SbOp *op, unsigned lane, SbSpace space, uint64_t address, SbSpan *mbarrier)
{
    return sb_span_at(&(SbSpanAccess){warp, op, lane, .kind = SB_ACCESS_READ}, space, 0, address, sizeof(Mbarrier),
                      sizeof(Mbarrier), mbarrier) &&
           is_reachable(warp, op, lane, mbarrier->region, SB_MBARRIER_COMPLETE);
}

SbChannel sb_mbarrier_channel(SbSpan mbarrier)
{
    return (SbChannel){SB_CHANNEL_MBARRIER, .index = sb_cluster_address(mbarrier.region, mbarrier.offset)};
}

/* PTX ISA, "cp.async.bulk" and its kin: they access their mbarrier through the generic proxy. */
void sb_mbarrier_signal(SbWarp *warp, const SbOp *op, unsigned lane, SbSpan mbarrier, SbChannel channel,
                        SbMbarrierMode mode, uint32_t count)
{
    SbSpanAccess use = {warp, op, lane, SB_ACCESS_READ, SB_PROXY_GENERIC, channel, .spans = &mbarrier, .count = 1};
    SbSync signal = {SB_SYNC_SIGNAL_CHANNEL,
                     warp,
                     op,
                     sb_lane_bit(lane),
                     sb_cluster_address(mbarrier.region, mbarrier.offset),
                     channel};
    SB_NOTIFY(warp->device, on_spans, &use);
    SB_NOTIFY(warp->device, on_sync, &signal);
    operate_in_place(warp, op, lane, mbarrier, mode, count);
}
