/* Decides, by the seed alone, which blocks are in flight and which warp runs next.
 *
 * Blocks start in a shuffled order, but only within windows that a device can hold, since kernels may count on
 * lower blocks starting first. A few dozen are in flight, which keeps their registers in the cache. A warp that spins
 * is parked and runs only now and then. When all spin, what they wait for may be a block that has not started, so more
 * are admitted, up to what a device holds. */
#include "base/interrupt.h"
#include "sim/machine/deadlock.h"

enum {
    SMALL_WINDOW = 128,
    LARGE_WINDOW = 2048,
    BLOCKS_PER_SM = 32,
    FEWEST_BLOCKS = 3,
    MOST_USUAL_WARPS = 256,
    MOST_USUAL_BYTES = 32 << 20,
    PARKED_SHARE = 16,
    STEPS_PER_CLOCK_CHECK = 1 << 14,
    STEPS_AFTER_FAULT = 1 << 20,
};

typedef struct SbSchedule {
    SbMachine *machine;
    GPtrArray *runnable, *blocks, *spare_blocks;
    GQueue parked;
    uint64_t block_count, window[LARGE_WINDOW];
    uint32_t window_size;
    bool last_first; /* the grid's last block, where the edge cases are, goes into the first window */
    uint32_t resident, wanted, capacity;
    uint32_t longest_turn;
    uint64_t fruitless; /* turns of parked warps since anything happened */
    uint64_t next_clock_check;
    SbDeadlockWatch watch;
} Schedule;

static void make_runnable(Schedule *schedule, SbWarp *warp)
{
    warp->state = SB_WARP_RUNNABLE;
    g_ptr_array_add(schedule->runnable, warp);
}

SB_HOT void sb_warp_release(SbWarp *warp, SbLanes lanes)
{
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
        warp->pcs[lane] += lanes >> lane & 1;
    warp->at_barrier &= ~lanes;
    warp->meeting &= ~lanes;
    warp->ready |= lanes;
    warp->horizon = 0;
    if (warp->state == SB_WARP_IDLE) {
        warp->block->awake_warps++;
        make_runnable(warp->machine->schedule, warp);
    }
}

static uint64_t next_block(Schedule *schedule)
{
    uint64_t started = schedule->machine->blocks_started;
    if (schedule->last_first && started == 0)
        return schedule->block_count - 1;
    started -= schedule->last_first;
    uint32_t at = started % schedule->window_size,
             size = MIN(schedule->window_size, schedule->block_count - schedule->last_first - (started - at));
    for (uint32_t i = 0; at == 0 && i < size; i++)
        schedule->window[i] = started + i;
    /* A sample keeps to the order of the grid, since neighbours are the likeliest to conflict. */
    uint32_t pick = at + (schedule->last_first ? 0 : sb_machine_draw(schedule->machine, size - at));
    uint64_t index = schedule->window[pick];
    schedule->window[pick] = schedule->window[at];
    return index;
}

static void admit_blocks(Schedule *schedule)
{
    SbMachine *machine = schedule->machine;
    while (schedule->resident < schedule->wanted && machine->blocks_started < schedule->block_count) {
        GPtrArray *spare = schedule->spare_blocks;
        bool is_new = spare->len == 0;
        SbBlock *block = is_new ? sb_block_new(machine) : g_ptr_array_steal_index_fast(spare, spare->len - 1);
        if (!block)
            return;
        if (is_new)
            g_ptr_array_add(schedule->blocks, block);
        sb_block_start(block, sb_dim_at(machine->launch->grid, next_block(schedule)), machine->blocks_started);
        block->awake_warps = block->warp_count;
        for (uint32_t i = 0; i < block->warp_count; i++)
            make_runnable(schedule, &block->warps[i]);
        machine->blocks_started++;
        machine->watching = false;
        schedule->resident++;
    }
}

/* False if the device is full, or the grid has started. */
static bool admit_more(Schedule *schedule)
{
    if (schedule->wanted == schedule->capacity || schedule->machine->blocks_started == schedule->block_count)
        return false;
    schedule->wanted = MIN(schedule->wanted + schedule->wanted / 2, schedule->capacity);
    schedule->fruitless = 0;
    admit_blocks(schedule);
    return true;
}

static void retire_warp(Schedule *schedule, SbWarp *warp)
{
    SbBlock *block = warp->block;
    warp->state = SB_WARP_IDLE;
    if (--block->awake_warps > 0)
        return;
    if (block->live_warps > 0) {
        sb_resolve_standstill(block);
        return;
    }
    sb_block_end(block);
    g_ptr_array_add(schedule->spare_blocks, block);
    if (++schedule->machine->blocks_finished == schedule->machine->enough_blocks)
        sb_machine_exhaust(schedule->machine, sb_time_resource);
    schedule->resident--;
    admit_blocks(schedule);
}

static bool has_seen_all(const Schedule *schedule)
{
    if (schedule->watch.watched < schedule->runnable->len + schedule->parked.length)
        return false;
    for (size_t i = 0; i < schedule->runnable->len; i++)
        if (!sb_watch_has_seen(&schedule->watch, schedule->runnable->pdata[i]))
            return false;
    for (const GList *link = schedule->parked.head; link; link = link->next)
        if (!sb_watch_has_seen(&schedule->watch, link->data))
            return false;
    return true;
}

static void watch_for_deadlock(Schedule *schedule, SbWarp *warp, SbYield yield)
{
    SbMachine *machine = schedule->machine;
    SbWatchVerdict verdict = sb_watch_turn(&schedule->watch, warp, yield);
    if (verdict == SB_WATCH_BUSY) {
        /* After a lost update, a wait with a bound may have millions of turns to go, for no new finding. */
        if (machine->communicated && !admit_more(schedule) && machine->has_raced && machine->status == SB_RUNNING)
            machine->status = SB_ABANDONED;
        sb_watch_close(&schedule->watch, machine);
    } else if (verdict == SB_WATCH_STUCK && yield == SB_YIELD_SPINNING && has_seen_all(schedule) &&
               !admit_more(schedule)) {
        sb_report_endless_wait(warp, schedule->block_count - machine->blocks_started);
    }
}

static void check_limits(Schedule *schedule)
{
    SbMachine *machine = schedule->machine;
    schedule->next_clock_check = machine->steps + STEPS_PER_CLOCK_CHECK;
    if (machine->steps > machine->step_limit && machine->status == SB_RUNNING)
        machine->status = SB_ABANDONED;
    if (sb_clock_seconds(machine->clock) > machine->deadline || sb_interrupted())
        sb_machine_exhaust(machine, sb_time_resource);
}

static void take_turn(Schedule *schedule)
{
    SbMachine *machine = schedule->machine;
    GPtrArray *runnable = schedule->runnable;
    uint32_t pick;
    if (schedule->parked.length > 0 && (runnable->len == 0 || sb_machine_draw(machine, PARKED_SHARE) == 0)) {
        schedule->fruitless += runnable->len == 0 && !machine->watching;
        pick = runnable->len;
        make_runnable(schedule, g_queue_pop_head(&schedule->parked));
    } else {
        pick = sb_machine_draw(machine, runnable->len);
    }
    SbWarp *warp = runnable->pdata[pick];
    SbYield yield = sb_warp_run(warp, 1 + sb_machine_draw(machine, schedule->longest_turn));
    if (yield != SB_YIELD_PREEMPTED || machine->status != SB_RUNNING)
        g_ptr_array_steal_index_fast(runnable, pick);
    if (machine->status != SB_RUNNING)
        return;
    if (yield == SB_YIELD_SPINNING) {
        warp->state = SB_WARP_PARKED;
        g_queue_push_tail(&schedule->parked, warp);
    } else if (yield == SB_YIELD_BLOCKED) {
        retire_warp(schedule, warp);
    }
    if (machine->progressed)
        schedule->fruitless = 0;
    else if (schedule->fruitless > 2 * schedule->parked.length)
        admit_more(schedule);
    machine->progressed = false;
    if (schedule->watch.open || machine->steps >= schedule->watch.next)
        watch_for_deadlock(schedule, warp, yield);
    if (machine->steps >= schedule->next_clock_check)
        check_limits(schedule);
}

/* A read that came too early may have caused the fault, before the write that it races with was seen. So the other
 * warps go on for a while. If there is such a race, it is the defect, and the fault only a note. */
static void look_into_fault(Schedule *schedule)
{
    SbMachine *machine = schedule->machine;
    uint64_t end = machine->steps + STEPS_AFTER_FAULT;
    while (!machine->has_raced && machine->status <= SB_FAULTED && schedule->runnable->len > 0 &&
           machine->steps < end) {
        machine->status = SB_RUNNING;
        take_turn(schedule);
    }
    machine->status = machine->has_raced ? SB_ABANDONED : SB_FAULTED;
    SbFinding *fault = &machine->findings.items[machine->fault - 1];
    fault->note = machine->has_raced;
    if (fault->note) {
        fault->why = "this may follow from the data race, which has to be repaired first";
        fault->repair = NULL;
    }
}

static uint32_t usual_warps(const SbProgram *program)
{
    uint64_t bytes = (uint64_t)program->row_count * SB_ROW_SIZE + (uint64_t)program->stack_size * SB_WARP_SIZE;
    return MIN(MOST_USUAL_WARPS, MOST_USUAL_BYTES / bytes);
}

void sb_schedule_launch(SbMachine *machine)
{
    g_autoptr(GPtrArray) runnable = g_ptr_array_new();
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    g_autoptr(GPtrArray) spare_blocks = g_ptr_array_new();
    uint32_t warps = (sb_dim_volume(machine->launch->block) + SB_WARP_SIZE - 1) / SB_WARP_SIZE;
    Schedule schedule = {
        .machine = machine,
        .runnable = runnable,
        .blocks = blocks,
        .spare_blocks = spare_blocks,
        .block_count = sb_dim_volume(machine->launch->grid),
        .capacity = SB_SM_COUNT * MIN(BLOCKS_PER_SM, SB_THREADS_PER_SM / SB_WARP_SIZE / warps),
        .next_clock_check = machine->steps,
    };
    schedule.wanted =
        FEWEST_BLOCKS + (machine->samples ? 0 : sb_machine_draw(machine, usual_warps(machine->program) / warps));
    schedule.window_size = sb_machine_draw(machine, 2) ? SMALL_WINDOW : MIN(LARGE_WINDOW, schedule.capacity);
    schedule.longest_turn = 32 << sb_machine_draw(machine, 4);
    schedule.last_first = machine->samples && schedule.block_count > 1;
    machine->schedule = &schedule;
    sb_watch_close(&schedule.watch, machine);
    admit_blocks(&schedule);
    while (schedule.resident > 0 && machine->status == SB_RUNNING)
        take_turn(&schedule);
    if (machine->status == SB_FAULTED && !machine->fault_is_certain)
        look_into_fault(&schedule);
    for (size_t i = 0; i < blocks->len; i++)
        sb_block_end(blocks->pdata[i]);
    g_queue_clear(&schedule.parked);
    machine->schedule = NULL;
}
