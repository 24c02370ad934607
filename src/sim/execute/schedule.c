#include "sim/execute/schedule.h"

#include "base/interrupt.h"
#include "sim/device/checker.h"
#include "sim/execute/admission.h"
#include "sim/execute/deadlock.h"
#include "sim/execute/dependent.h"
#include "sim/execute/lanes.h"

enum { PARKED_SHARE = 16, STEPS_PER_CLOCK_CHECK = 1 << 14, STEPS_AFTER_FAULT = 1 << 20, IDLE_ROUNDS = 1 << 12 };
/* A slice whose warps have all spun for this many rounds may be waiting for another slice, which it would never see. */
enum { IDLE_ROUNDS_OF_SLICE = 8 };

typedef struct SbSchedule {
    SbSimDevice *device;
    GPtrArray *resident; /* grids */
    SbOccupancy occupancy;
    GQueue parked;
    uint64_t idle_turns; /* of parked warps, since anything happened */
    uint64_t next_clock_check;
    SbDeadlockWatch watch;
    SbStall stall;
} Schedule;

static void admit_blocks(const Schedule *schedule)
{
    for (size_t i = 0; i < schedule->resident->len; i++)
        sb_admit_blocks(schedule->resident->pdata[i]);
}

static bool admit_more(Schedule *schedule)
{
    bool admitted = false;
    for (size_t i = 0; i < schedule->resident->len; i++)
        admitted |= sb_admit_more(schedule->resident->pdata[i]);
    schedule->idle_turns = admitted ? 0 : schedule->idle_turns;
    return admitted;
}

static void start_grid(Schedule *schedule, SbGrid *grid)
{
    grid->state = SB_GRID_RESIDENT;
    g_ptr_array_add(schedule->resident, grid);
    SB_NOTIFY(schedule->device, on_grid_start, grid);
    sb_admission_open(grid, &schedule->occupancy);
    sb_admit_blocks(grid);
    schedule->device->triggered |= grid->blocks_finished == grid->block_count;
}

static void end_grid(Schedule *schedule, SbGrid *grid)
{
    SbSimDevice *device = schedule->device;
    if (grid->state == SB_GRID_RESIDENT) {
        sb_admission_close(grid);
        SB_NOTIFY(device, on_grid_end, grid);
        g_ptr_array_remove(schedule->resident, grid);
    }
    grid->state = SB_GRID_ENDED;
    for (size_t i = 0; i < grid->successor_count; i++)
        if (--grid->successors[i]->predecessors_left == 0 && device->state.status == SB_RUNNING)
            start_grid(schedule, grid->successors[i]);
    if (grid->workspace)
        sb_memory_free(&device->memory, grid->workspace);
    g_clear_pointer(&grid->arena, sb_arena_free);
}

static void retire_warp(Schedule *schedule, SbWarp *warp)
{
    SbBlock *block = warp->block;
    warp->state = SB_WARP_IDLE;
    if (--block->awake_warps > 0)
        return;
    if (block->live_warps > 0) {
        sb_resolve_blocked_block(block);
        return;
    }
    sb_trigger_dependent(block);
    if (--block->cluster->live_blocks > 0)
        return;
    sb_retire_cluster(block->cluster);
    admit_blocks(schedule);
    schedule->device->triggered |= block->grid->blocks_finished == block->grid->block_count;
}

/* Starts the dependents that have been triggered, and ends the grids whose blocks have all retired. A dependent launch
 * keeps its place in the stream, so it ends after its prerequisite, which is before it in the list. */
static void advance_grids(Schedule *schedule)
{
    SbSimDevice *device = schedule->device;
    device->triggered = device->watching = false;
    for (size_t i = 0; i < schedule->resident->len && device->state.status == SB_RUNNING;) {
        SbGrid *grid = schedule->resident->pdata[i];
        uint64_t blocks = grid->block_count;
        if (grid->dependent && grid->dependent->state == SB_GRID_QUEUED && grid->blocks_triggered == blocks)
            start_grid(schedule, grid->dependent);
        if (grid->blocks_finished == blocks && (!grid->prerequisite || grid->prerequisite->state == SB_GRID_ENDED))
            end_grid(schedule, grid);
        else
            i++;
    }
}

static bool has_seen_all(const Schedule *schedule)
{
    const GPtrArray *runnable = schedule->device->runnable;
    if (schedule->watch.watched < runnable->len + schedule->parked.length)
        return false;
    for (size_t i = 0; i < runnable->len; i++)
        if (!sb_watch_has_seen(&schedule->watch, runnable->pdata[i]))
            return false;
    for (const GList *link = schedule->parked.head; link; link = link->next)
        if (!sb_watch_has_seen(&schedule->watch, link->data))
            return false;
    return true;
}

static void watch_for_deadlock(Schedule *schedule, SbWarp *warp, SbYield yield)
{
    SbSimDevice *device = schedule->device;
    SbWatchState watched = sb_watch_turn(&schedule->watch, warp, yield);
    if (watched == SB_WATCH_BUSY) {
        /* After a lost update, a wait with a bound may have millions of iterations to go, for no new finding. */
        if (device->communicated && !admit_more(schedule) && device->state.has_raced)
            sb_state_abandon(&device->state);
        sb_watch_close(&schedule->watch, device);
    } else if (watched == SB_WATCH_STUCK && yield == SB_YIELD_SPINNING && has_seen_all(schedule) &&
               !admit_more(schedule)) {
        if (device->policy.suspends)
            schedule->stall = SB_STALL_PROVED;
        else
            sb_report_endless_wait(warp, sb_blocks_unstarted(warp->grid));
    }
}

static void check_limits(Schedule *schedule, const SbGrid *grid)
{
    SbSimDevice *device = schedule->device;
    SbRunState *state = &device->state;
    schedule->next_clock_check = state->steps + STEPS_PER_CLOCK_CHECK / grid->decoded->step_cost;
    sb_tell_progress(grid, grid->blocks_finished);
    bool slice_gives_up =
        device->sharing && (state->findings.count > 0 ||
                            schedule->idle_turns > (uint64_t)IDLE_ROUNDS_OF_SLICE * (schedule->parked.length + 1));
    if (state->steps > state->step_limit || slice_gives_up)
        sb_state_abandon(state);
    if ((state->policy->step_deadline && state->steps >= state->policy->step_deadline) ||
        sb_clock_seconds(state->policy->clock) > state->policy->deadline || sb_interrupted() ||
        (device->sharing && *device->is_cancelled))
        sb_state_exhaust(state, sb_time_resource);
}

static void take_turn(Schedule *schedule)
{
    SbSimDevice *device = schedule->device;
    GPtrArray *runnable = device->runnable;
    uint32_t pick;
    if (schedule->parked.length > 0 && (runnable->len == 0 || sb_device_draw(device, PARKED_SHARE) == 0)) {
        schedule->idle_turns += runnable->len == 0 && !device->watching;
        pick = runnable->len;
        sb_warp_make_runnable(g_queue_pop_head(&schedule->parked));
    } else {
        pick = sb_device_draw(device, runnable->len);
    }
    SbWarp *warp = runnable->pdata[pick];
    SbYield yield = sb_warp_run(warp, 1 + sb_device_draw(device, warp->grid->admission->longest_turn));
    if (yield != SB_YIELD_PREEMPTED || device->state.status != SB_RUNNING)
        g_ptr_array_steal_index_fast(runnable, pick);
    if (device->state.status != SB_RUNNING)
        return;
    if (yield == SB_YIELD_SPINNING) {
        warp->state = SB_WARP_PARKED;
        g_queue_push_tail(&schedule->parked, warp);
    } else if (yield == SB_YIELD_BLOCKED) {
        retire_warp(schedule, warp);
    }
    if (device->progressed)
        schedule->idle_turns = 0;
    else if (schedule->idle_turns > 2 * schedule->parked.length && !admit_more(schedule) && device->policy.suspends &&
             schedule->idle_turns > (uint64_t)IDLE_ROUNDS * schedule->parked.length)
        schedule->stall = SB_STALL_LIKELY;
    device->progressed = false;
    if (schedule->watch.open || device->state.steps >= schedule->watch.next)
        watch_for_deadlock(schedule, warp, yield);
    if (device->state.steps >= schedule->next_clock_check)
        check_limits(schedule, warp->grid);
}

/* A read that came too early may have caused the fault, before the write that it races with was seen. So the other
 * warps go on for a while. If there is such a race, it is the defect, and the fault only a note. */
static void look_for_race_behind_fault(Schedule *schedule)
{
    SbRunState *state = &schedule->device->state;
    uint64_t end = state->steps + STEPS_AFTER_FAULT;
    while (!state->has_raced && state->status <= SB_FAULTED && schedule->device->runnable->len > 0 &&
           state->steps < end) {
        state->status = SB_RUNNING;
        take_turn(schedule);
    }
    state->status = state->has_raced ? SB_ABANDONED : SB_FAULTED;
    SbFinding *fault = &state->findings.items[state->fault - 1];
    fault->note = state->has_raced;
    if (fault->note) {
        fault->why = "this may follow from the data race, which has to be repaired first";
        fault->repair = NULL;
    }
}

static Schedule *open_schedule(SbSimDevice *device)
{
    if (!device->schedule) {
        device->schedule = g_new(Schedule, 1);
        *device->schedule = (Schedule){device, g_ptr_array_new(), .next_clock_check = device->state.steps};
    }
    Schedule *schedule = device->schedule;
    /* Memory may have changed since a proof. Without one, the watch that is due has to keep its place. */
    if (schedule->stall != SB_STALL_LIKELY) {
        schedule->watch.interval = 0;
        sb_watch_close(&schedule->watch, device);
    }
    schedule->stall = SB_STALL_NONE;
    schedule->idle_turns = 0;
    return schedule;
}

static void close_schedule(Schedule *schedule)
{
    SbSimDevice *device = schedule->device;
    SbGrid **grids = (SbGrid **)device->grids->pdata;
    for (size_t i = 0; i < device->grids->len; i++)
        if (grids[i]->state != SB_GRID_ENDED)
            end_grid(schedule, grids[i]);
    g_queue_clear(&schedule->parked);
    g_ptr_array_set_size(device->runnable, 0);
    g_ptr_array_unref(schedule->resident);
    g_clear_pointer(&device->schedule, g_free);
}

SbStall sb_device_run(SbSimDevice *device)
{
    SbGrid **grids = (SbGrid **)device->grids->pdata;
    SbRunState *state = &device->state;
    bool had_ended = state->status != SB_RUNNING;
    Schedule *schedule = open_schedule(device);
    for (size_t i = 0; i < device->grids->len && state->status == SB_RUNNING; i++)
        if (grids[i]->state == SB_GRID_QUEUED && grids[i]->predecessors_left == 0 && !grids[i]->prerequisite)
            start_grid(schedule, grids[i]);
    if (device->runnable->len == 0 && device->triggered)
        advance_grids(schedule);
    while (schedule->resident->len > 0 && state->status == SB_RUNNING) {
        if (schedule->stall)
            return schedule->stall;
        take_turn(schedule);
        /* Not before the turn is over, since that frees the warp. */
        if (device->triggered)
            advance_grids(schedule);
    }
    if (state->status == SB_FAULTED && !state->fault_is_certain && !had_ended && !device->sharing)
        look_for_race_behind_fault(schedule);
    close_schedule(schedule);
    return SB_STALL_NONE;
}
