#include "sim/machine/deadlock.h"

#include <inttypes.h>

#include "base/digest.h"

enum { FIRST_INTERVAL = 1 << 19, LONGEST_INTERVAL = 1 << 24, TURNS_TO_REPEAT = 64, MOST_TURNS = 1024 };

void sb_watch_close(SbDeadlockWatch *watch, SbMachine *machine)
{
    watch->open = machine->watching = machine->communicated = false;
    watch->interval = CLAMP(2 * watch->interval, FIRST_INTERVAL, LONGEST_INTERVAL);
    watch->next = machine->steps + watch->interval;
}

bool sb_watch_has_seen(const SbDeadlockWatch *watch, const SbWarp *warp)
{
    return warp->watch.number == watch->number;
}

static uint64_t state_of(const SbWarp *warp)
{
    return sb_digest(warp->rows, (size_t)warp->machine->program->row_count * SB_ROW_SIZE).low ^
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

SbWatchVerdict sb_watch_turn(SbDeadlockWatch *watch, SbWarp *warp, SbYield yield)
{
    SbMachine *machine = warp->machine;
    if (!machine->watching) {
        if (watch->open) {
            sb_watch_close(watch, machine);
        } else if (machine->steps >= watch->next) {
            *watch = (SbDeadlockWatch){.number = watch->number + 1, .interval = watch->interval, .open = true};
            machine->watching = true;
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

/* The access that the loop at the lane's operation waits on, if it has one. */
static const SbOp *awaited(const SbWarp *warp, unsigned lane)
{
    const SbProgram *program = warp->machine->program;
    const SbOp *head = &program->ops[warp->pcs[lane]];
    for (const SbOp *op = head; op < program->ops + program->op_count; op++) {
        if (op->memory.strength != SB_PLAIN)
            return op;
        if (op->kind == SB_OP_BRANCH && program->ops + op->target <= head)
            break;
    }
    return head;
}

void sb_report_endless_wait(SbWarp *warp, uint64_t unstarted)
{
    SbMachine *machine = warp->machine;
    unsigned lane = sb_first_lane(warp->ready);
    SbSite site = sb_site_of(warp, lane, awaited(warp, lane), "endless loop");
    SbFinding finding = {
        .cause = SB_CAUSE_DEADLOCK,
        .sites = &site,
        .site_count = 1,
        .message = sb_pool_printf(machine->pool, "%s can never finish", machine->launch->name),
        .why = "every running thread repeats the same steps or waits at a barrier, and memory no longer changes",
        .repair = "check that some thread sets what this loop waits for, on every path",
    };
    if (unstarted > 0)
        finding.repair = sb_pool_printf(machine->pool,
                                        "%" PRIu64 " blocks cannot start until others finish; if the loop waits for "
                                        "them, launch no more blocks than the device holds at once",
                                        unstarted);
    sb_machine_fault(machine, &finding);
}

static SbSite waiting_site(const SbWarp *warp, SbLanes lanes, const char *action)
{
    unsigned lane = sb_first_lane(lanes);
    return sb_site_of(warp, lane, &warp->machine->program->ops[warp->pcs[lane]], action);
}

/* Hardware may hang or go on. Going on shows what else is wrong. */
static void break_meeting(SbWarp *warp)
{
    unsigned lane = sb_first_lane(warp->meeting);
    SbLanes members = sb_lane_source(warp, &warp->machine->program->ops[warp->pcs[lane]], 0, lane) & warp->live;
    SbLanes elsewhere = 0;
    SB_EACH_LANE (other, members)
        elsewhere |= warp->pcs[other] != warp->pcs[lane] ? sb_lane_bit(other) : 0;
    SbSite sites[] = {waiting_site(warp, warp->meeting, "wait"),
                      waiting_site(warp, elsewhere ? elsewhere : warp->meeting, "wait")};
    sb_machine_report(
        warp->machine,
        &(SbFinding){
            .cause = SB_CAUSE_BARRIER_DIVERGENCE,
            .sites = sites,
            .site_count = 2,
            .message = "lanes of a warp wait for each other at different instructions",
            .why = "every live lane that a mask names must execute the same warp-wide operation, with the same mask",
            .repair = "move the operation out of the branch, or name only the lanes that reach it",
        });
    sb_meeting_settle(warp, true);
}

void sb_resolve_standstill(SbBlock *block)
{
    SbWarp *waiters[2] = {NULL, NULL};
    for (SbWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        if (warp->meeting) {
            break_meeting(warp);
            return;
        }
        if (warp->at_barrier)
            waiters[waiters[0] != NULL] = warp;
    }
    g_assert(waiters[0]);
    SbMachine *machine = waiters[0]->machine;
    SbSite sites[2];
    for (size_t i = 0; i < 2 && waiters[i]; i++)
        sites[i] = waiting_site(waiters[i], waiters[i]->at_barrier, "wait");
    sb_machine_fault(
        machine,
        &(SbFinding){
            .cause = SB_CAUSE_DEADLOCK,
            .sites = sites,
            .site_count = waiters[1] ? 2 : 1,
            .message = sb_pool_printf(machine->pool, "%s can never finish", machine->launch->name),
            .why =
                "every live thread of the block waits at a barrier, and none of those has the arrivals that it expects",
            .repair = "check each barrier's number and thread count",
        });
}
