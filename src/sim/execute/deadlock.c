#include "sim/execute/deadlock.h"

#include <inttypes.h>

#include "base/digest.h"
#include "sim/device/describe.h"
#include "sim/execute/admission.h"
#include "sim/execute/collective.h"

enum { FIRST_INTERVAL = 1 << 19, LONGEST_INTERVAL = 1 << 24, TURNS_TO_REPEAT = 64, MOST_TURNS = 1024 };

void sb_watch_close(SbDeadlockWatch *watch, SbSimDevice *device)
{
    watch->open = device->watching = device->communicated = false;
    watch->interval = CLAMP(2 * watch->interval, FIRST_INTERVAL, LONGEST_INTERVAL);
    watch->next = device->state.steps + watch->interval;
}

bool sb_watch_has_seen(const SbDeadlockWatch *watch, const SbWarp *warp)
{
    return warp->watch.number == watch->number;
}

static uint64_t state_of(const SbWarp *warp)
{
    return sb_digest(warp->rows, (size_t)warp->grid->decoded->row_count * SB_ROW_SIZE).low ^
           sb_digest(warp->pcs, sizeof warp->pcs).low;
}

/* Brent's search for a cycle. A warp spins only when all its lanes that can run have had their turn. */
static void note_state(SbDeadlockWatch *watch, SbWarp *warp)
{
    SbWarpWatch *own = &warp->watch;
    own->turns++;
    if (own->stuck)
        return;
    uint64_t state = state_of(warp);
    own->stuck = own->turns > 1 && state == own->state;
    watch->stuck += own->stuck;
    if ((own->turns & (own->turns - 1)) == 0)
        own->state = state;
}

SbWatchState sb_watch_turn(SbDeadlockWatch *watch, SbWarp *warp, SbYield yield)
{
    SbSimDevice *device = warp->device;
    if (!device->watching) {
        if (watch->open) {
            sb_watch_close(watch, device);
        } else if (device->state.steps >= watch->next) {
            *watch = (SbDeadlockWatch){.number = watch->number + 1, .interval = watch->interval, .open = true};
            device->watching = true;
        }
        return SB_WATCH_OPEN;
    }
    if (!sb_watch_has_seen(watch, warp)) {
        warp->watch = (SbWarpWatch){.number = watch->number};
        watch->watched++;
    }
    if (yield == SB_YIELD_SPINNING)
        note_state(watch, warp);
    if (warp->watch.turns > (warp->watch.stuck ? MOST_TURNS : TURNS_TO_REPEAT))
        return SB_WATCH_BUSY;
    return watch->stuck == watch->watched ? SB_WATCH_STUCK : SB_WATCH_OPEN;
}

/* NULL unless the operation waits by itself, without a loop. */
static const char *wait_advice(const SbOp *op)
{
    switch (op->kind) {
    case SB_OP_CLUSTER_WAIT:
        return "check that every live thread of the cluster arrives at its barrier";
    case SB_OP_WGMMA_WAIT:
        return "check that all four warps of the warpgroup commit the same groups";
    case SB_OP_SET_REGISTERS:
        return "the counts that the block's warps ask for must not exceed 65,536 registers together";
    case SB_OP_TENSOR_ALLOCATE:
        return "a block has 512 columns of tensor memory; free some first";
    case SB_OP_GRID_WAIT:
        return "the launch before this one cannot end; check what that waits for";
    default:
        return NULL;
    }
}

/* The access that the loop at the lane's operation waits on, if it has one. */
static const SbOp *awaited(const SbWarp *warp, unsigned lane)
{
    const SbDecodedKernel *decoded = warp->grid->decoded;
    const SbOp *head = &decoded->ops[warp->pcs[lane]];
    for (const SbOp *op = head; op < decoded->ops + decoded->op_count; op++) {
        if (op->memory.strength != SB_PLAIN || wait_advice(op))
            return op;
        if (op->kind == SB_OP_BRANCH && decoded->ops + op->target <= head)
            break;
    }
    return head;
}

void sb_report_endless_wait(SbWarp *warp, uint64_t unstarted)
{
    SbSimDevice *device = warp->device;
    unsigned lane = sb_first_lane(warp->ready);
    const SbOp *op = awaited(warp, lane);
    SbFinding finding = {
        .cause = SB_CAUSE_DEADLOCK,
        .message = sb_pool_printf(device->state.pool, "%s can never finish", warp->grid->launch->name),
        .why = "every running thread repeats the same steps or waits at a barrier, and memory no longer changes",
        .repair = "check that some thread sets what this loop waits for, on every path",
    };
    if (wait_advice(op))
        finding.repair = wait_advice(op);
    else if (op->kind == SB_OP_MBARRIER)
        finding.repair =
            "check the mbarrier's count, the bytes that it expects against those that are copied, and the parity";
    else if (unstarted > 0)
        finding.repair = sb_pool_printf(device->state.pool,
                                        "%" PRIu64 " blocks cannot start until others finish; if the loop waits for "
                                        "them, launch no more than the %u that the simulated device holds at once, "
                                        "given their threads, shared memory and registers",
                                        unstarted, warp->grid->admission->capacity);
    sb_fault_at(warp, lane, op, "endless loop", finding);
}

static SbSite waiting_site(const SbWarp *warp, SbLanes lanes, const char *action)
{
    unsigned lane = sb_first_lane(lanes);
    return sb_site_of(warp, lane, &warp->grid->decoded->ops[warp->pcs[lane]], action);
}

/* Hardware may hang or go on. Going on shows what else is wrong. */
static void break_collective(SbWarp *warp)
{
    unsigned lane = sb_first_lane(warp->at_collective);
    SbLanes members = sb_lane_source(warp, &warp->grid->decoded->ops[warp->pcs[lane]], 0, lane) & warp->live;
    SbLanes elsewhere = 0;
    SB_EACH_LANE (other, members)
        elsewhere |= warp->pcs[other] != warp->pcs[lane] ? sb_lane_bit(other) : 0;
    SbSite sites[] = {waiting_site(warp, warp->at_collective, "wait"),
                      waiting_site(warp, elsewhere ? elsewhere : warp->at_collective, "wait")};
    sb_state_report(
        &warp->device->state,
        &(SbFinding){
            .cause = SB_CAUSE_BARRIER_DIVERGENCE,
            .sites = sites,
            .site_count = 2,
            .message = "lanes of a warp wait for each other at different instructions",
            .why = "every live lane that a mask names must execute the same warp-wide operation, with the same mask",
            .repair = "move the operation out of the branch, or name only the lanes that reach it",
        });
    sb_collective_settle(warp, true);
}

void sb_resolve_blocked_block(SbBlock *block)
{
    SbWarp *waiters[2] = {NULL, NULL};
    for (SbWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        if (warp->at_collective) {
            break_collective(warp);
            return;
        }
        if (warp->at_barrier)
            waiters[waiters[0] != NULL] = warp;
    }
    g_assert(waiters[0]);
    SbSimDevice *device = waiters[0]->device;
    SbSite sites[2];
    for (size_t i = 0; i < 2 && waiters[i]; i++)
        sites[i] = waiting_site(waiters[i], waiters[i]->at_barrier, "wait");
    sb_state_fault(
        &device->state,
        &(SbFinding){
            .cause = SB_CAUSE_DEADLOCK,
            .sites = sites,
            .site_count = waiters[1] ? 2 : 1,
            .message = sb_pool_printf(device->state.pool, "%s can never finish", block->grid->launch->name),
            .why =
                "every live thread of the block waits at a barrier, and none of those has the arrivals that it expects",
            .repair = "check each barrier's number and thread count",
        });
}
