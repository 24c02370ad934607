#include "sim/execute/async.h"

#include <assert.h>

#include "sim/device/describe.h"
#include "sim/execute/address.h"
#include "sim/execute/lanes.h"
#include "sim/execute/load_store.h"

enum { BULK_PIECE = 16, LARGEST_COUNT = (1 << 20) - 1 };

/* An mbarrier, in the eight bytes of shared memory that it is given. */
typedef struct {
    uint64_t valid : 1, phase : 1, expected : 20, pending : 20;
    int64_t bytes : 22;
} Mbarrier;

static_assert(sizeof(Mbarrier) == 8, "an mbarrier fills one .b64");

static void report_undefined(const SbWarp *warp, const SbOp *op, unsigned lane, const char *message)
{
    sb_fault_at(
        warp, lane, op, "reached",
        (SbFinding){.cause = SB_CAUSE_ILLEGAL_ACCESS, .message = message, .why = "PTX leaves the behaviour undefined"});
}

/* Copies `counts[lane]` bytes, and fills the rest of the operation's size with zeros. */
static void copy_lanes(SbWarp *warp, const SbOp *op, SbTargets *to, const SbTargets *from, const uint32_t *counts,
                       uint32_t mbarrier)
{
    uint32_t size = op->memory.element_size;
    SbAccess write = {.warp = warp, .op = op, .kind = SB_ACCESS_ASYNC, .size = size, .mbarrier = mbarrier};
    SbAccess read = {.warp = warp, .op = op, .kind = SB_ACCESS_READ, .mbarrier = mbarrier};
    while (sb_access_next(&write, to)) {
        SB_NOTIFY(warp->device, on_access, &write);
        SbTransfer transfer = {.warp = warp, .op = op, .to = write.region};
        SbTargets sources = *from;
        uint32_t done[SB_WARP_SIZE] = {0};
        /* A part of the size is read as one access for each bit of its count. */
        for (read.size = size; read.size > 0; read.size /= 2) {
            sources.rest = 0;
            SB_EACH_LANE (lane, write.lanes)
                sources.rest |= MIN(counts[lane], size) & read.size ? sb_lane_bit(lane) : 0;
            while (sb_access_next(&read, &sources)) {
                SB_NOTIFY(warp->device, on_access, &read);
                SB_EACH_LANE (lane, read.lanes) {
                    sb_transfer(&(SbTransfer){warp, op, lane, write.region, read.region,
                                              write.offsets[lane] + done[lane], read.offsets[lane], read.size});
                    done[lane] += read.size;
                    sources.addresses[lane] += read.size;
                }
            }
        }
        SB_EACH_LANE (lane, write.lanes) {
            transfer.lane = lane;
            transfer.to_offset = write.offsets[lane] + done[lane];
            transfer.size = size - done[lane];
            if (transfer.size > 0)
                sb_transfer(&transfer);
        }
    }
}

static void set_copy_targets(const SbWarp *warp, const SbOp *op, SbTargets *to, SbTargets *from)
{
    to->space = SB_SPACE_SHARED;
    to->shared_variable = op->memory.shared_variable;
    from->space = SB_SPACE_GLOBAL;
    sb_targets_of(warp, op, 0, op->memory.offset, to->addresses);
    sb_targets_of(warp, op, 1, op->memory.source_offset, from->addresses);
}

void sb_copy(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbTargets to = {.rest = lanes}, from = {0};
    uint32_t counts[SB_WARP_SIZE];
    set_copy_targets(warp, op, &to, &from);
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++) {
        uint32_t operand = sb_lane_source(warp, op, 2, lane);
        counts[lane] = !op->mode ? operand : operand ? 0 : op->memory.element_size;
    }
    SB_EACH_LANE (lane, lanes)
        if (counts[lane] > op->memory.element_size)
            return report_undefined(warp, op, lane, "an asynchronous copy is to read more bytes than it writes");
    copy_lanes(warp, op, &to, &from, counts, 0);
}

static uint32_t key_of(const SbAccess *access, unsigned lane)
{
    return access->region->address + access->offsets[lane];
}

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
    uint64_t phase = barrier->phase;
    const char *misuse = mbarrier_misuse(op, mode, operand, barrier);
    if (misuse) {
        report_undefined(warp, op, lane, misuse);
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
        if ((operand & 1) != phase)
            sb_notify_sync(op->memory.acquires ? SB_SYNC_WAIT : SB_SYNC_WAIT_RELAXED, warp, op, own, key);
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
    return phase;
}

static uint64_t operate_in_place(const SbAccess *access, unsigned lane, SbMbarrierMode mode, uint64_t operand)
{
    Mbarrier barrier;
    uint8_t *cell = access->region->data + access->offsets[lane];
    memcpy(&barrier, cell, sizeof barrier);
    uint64_t result = operate(access->warp, access->op, lane, mode, operand, &barrier, key_of(access, lane));
    memcpy(cell, &barrier, sizeof barrier);
    return result;
}

static bool next_mbarrier(SbAccess *access, SbTargets *targets)
{
    if (!sb_access_next(access, targets))
        return false;
    if (access->region->space == SB_SPACE_SHARED)
        return true;
    sb_fault_at(access->warp, sb_first_lane(access->lanes), access->op, "access",
                (SbFinding){.cause = SB_CAUSE_ILLEGAL_ACCESS, .message = "an mbarrier has to lie in shared memory"});
    return false;
}

/* To the checkers, every use reads the word that the initialisation wrote. */
void sb_mbarrier(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    static const SbValues nothing;
    SbTargets targets;
    SbAccess access = {
        .warp = warp, .op = op, .kind = SB_ACCESS_READ, .size = sizeof(Mbarrier), .values = nothing.bytes};
    if (op->mode == SB_MBARRIER_INIT)
        access.kind = SB_ACCESS_WRITE;
    sb_targets_set(&targets, warp, op, lanes);
    while (next_mbarrier(&access, &targets)) {
        SB_NOTIFY(warp->device, on_access, &access);
        SB_EACH_LANE (lane, access.lanes) {
            uint64_t result = operate_in_place(&access, lane, op->mode, sb_lane_source(warp, op, 1, lane));
            sb_lane_set(warp->rows, op, 0, lane, result);
            if (op->memory.idioms.polls && !result)
                sb_note_poll(warp, op);
        }
    }
}

void sb_bulk_copy(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbTargets to = {0}, from = {0}, signals = {.space = SB_SPACE_SHARED, .rest = lanes};
    SbAccess signal = {.warp = warp, .op = op, .kind = SB_ACCESS_READ, .size = sizeof(Mbarrier)};
    uint32_t counts[SB_WARP_SIZE] = {0};
    set_copy_targets(warp, op, &to, &from);
    sb_targets_of(warp, op, 3, 0, signals.addresses);
    while (next_mbarrier(&signal, &signals)) {
        SB_EACH_LANE (lane, signal.lanes) {
            uint64_t size = sb_lane_source(warp, op, 2, lane);
            if (size % BULK_PIECE != 0)
                return report_undefined(warp, op, lane,
                                        sb_pool_printf(warp->device->state.pool,
                                                       "a bulk copy's size is %u bytes, which is not a multiple of 16",
                                                       (unsigned)size));
            counts[lane] = BULK_PIECE;
            for (uint64_t done = 0; done < size && warp->device->state.status == SB_RUNNING; done += BULK_PIECE) {
                to.rest = sb_lane_bit(lane);
                copy_lanes(warp, op, &to, &from, counts, key_of(&signal, lane));
                to.addresses[lane] += BULK_PIECE;
                from.addresses[lane] += BULK_PIECE;
            }
            sb_notify_sync(SB_SYNC_SIGNAL_BULK, warp, op, sb_lane_bit(lane), key_of(&signal, lane));
            operate_in_place(&signal, lane, SB_MBARRIER_COMPLETE, size);
        }
    }
}
