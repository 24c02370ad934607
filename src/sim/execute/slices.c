#include "sim/execute/slices.h"

#include <stdatomic.h>

#include "base/parallel.h"
#include "sim/device/checker.h"
#include "sim/device/sharing.h"
#include "sim/execute/launch.h"

/* Work is steps times the kernel's `step_cost`. A slice has about a millisecond of it, or one cluster. */
enum { SLICE_WORK = 1 << 16, FEWEST_SLICES = 4, ASSUMED_ITERATIONS = 32 };

/* The highest among the slices counts. */
typedef enum { FINISHED, OUT_OF_TIME, ASSUMED_WRONGLY, FAILED } Outcome;

typedef struct {
    SbGrid *grid;
    SbSharing *sharing;
    SbRunPolicy policy;
    double seconds_allowed; /* of all threads together, if the clock is a thread's */
    uint64_t first_block, end_block, blocks_per_slice;
    atomic_bool stops;

    /* Under the lock of `sharing`. */
    Outcome outcome;
    double seconds;
    uint64_t steps, blocks_started, blocks_finished;
    bool *executed;
} Attempt;

static bool counts_thread_time(const Attempt *attempt)
{
    return attempt->policy.clock == CLOCK_THREAD_CPUTIME_ID;
}

static SbSimDevice *new_slice(Attempt *attempt, size_t index, double now)
{
    static const SbHooks no_hooks;
    const SbSimDevice *whole = attempt->grid->device;
    SbSimDevice *slice = sb_device_new(attempt->policy);
    slice->random = sb_mix(whole->random + index + 1);
    slice->sharing = attempt->sharing;
    slice->is_cancelled = &attempt->stops;
    slice->places = whole->places;
    for (size_t slot = 0; slot < whole->checker_count; slot++) {
        const SbChecker *checker = &whole->checkers[slot];
        SbChecker own =
            checker->hooks->for_slice ? checker->hooks->for_slice(checker->state, slice, slot) : (SbChecker){0};
        slice->checkers[slice->checker_count++] = own.hooks ? own : (SbChecker){.hooks = &no_hooks};
    }
    sb_sharing_lock(attempt->sharing);
    if (counts_thread_time(attempt))
        slice->policy.deadline = now + attempt->seconds_allowed - attempt->seconds;
    sb_sharing_unlock(attempt->sharing);
    return slice;
}

static Outcome outcome_of(const SbRunState *state)
{
    if (state->findings.count > 0 || state->used_undefined)
        return FAILED;
    return state->status == SB_RUNNING                    ? FINISHED
           : state->exhaustion == sb_time_resource        ? OUT_OF_TIME
           : state->exhaustion == sb_read_only_assumption ? ASSUMED_WRONGLY
                                                          : FAILED;
}

static void collect(Attempt *attempt, SbGrid *part, const bool *executed, double seconds)
{
    SbGrid *grid = attempt->grid;
    uint64_t most_steps = attempt->policy.step_deadline;
    Outcome outcome = outcome_of(&part->device->state);
    sb_sharing_lock(attempt->sharing);
    attempt->seconds += seconds;
    attempt->steps += part->device->state.steps;
    attempt->blocks_started += part->blocks_started;
    attempt->blocks_finished += part->blocks_finished;
    for (size_t i = 0; i < grid->decoded->op_count; i++)
        attempt->executed[i] |= executed[i];
    attempt->outcome =
        MAX(attempt->outcome, MAX(outcome, most_steps && attempt->steps >= most_steps ? OUT_OF_TIME : FINISHED));
    attempt->stops = attempt->outcome != FINISHED;
    sb_tell_progress(grid, attempt->blocks_finished);
    SB_NOTIFY(grid->device, on_slice_end, grid, part);
    sb_sharing_unlock(attempt->sharing);
}

static void run_slice(void *context, size_t index)
{
    Attempt *attempt = context;
    if (attempt->stops)
        return;
    const SbGrid *grid = attempt->grid;
    double start = sb_clock_seconds(attempt->policy.clock);
    g_autoptr(SbSimDevice) slice = new_slice(attempt, index, start);
    g_autofree bool *executed = g_new0(bool, grid->decoded->op_count);
    SbGrid *part = sb_device_launch(slice, &(SbGridRequest){grid->module, grid->decoded, grid->launch,
                                                            grid->params.data, grid->params.size,
                                                            .registers = grid->registers, .executed = executed});
    part->first_block = attempt->first_block + index * attempt->blocks_per_slice;
    part->block_count = MIN(attempt->blocks_per_slice, attempt->end_block - part->first_block);
    sb_device_run(slice);
    collect(attempt, part, executed, sb_clock_seconds(attempt->policy.clock) - start);
    sb_device_synchronize(slice);
}

static void undo(Attempt *attempt)
{
    sb_sharing_undo(attempt->sharing);
    SB_NOTIFY(attempt->grid->device, on_slices_undone, attempt->grid);
}

static Outcome run_blocks(Attempt *attempt, uint64_t first, uint64_t count, uint64_t per_slice, uint64_t most_steps)
{
    attempt->first_block = first;
    attempt->end_block = first + count;
    attempt->blocks_per_slice = per_slice;
    attempt->policy.step_deadline = most_steps;
    do {
        if (attempt->outcome == ASSUMED_WRONGLY)
            undo(attempt);
        attempt->outcome = FINISHED;
        attempt->stops = false;
        attempt->seconds = 0;
        attempt->steps = attempt->blocks_started = attempt->blocks_finished = 0;
        memset(attempt->executed, 0, attempt->grid->decoded->op_count * sizeof(bool));
        sb_parallel_for((count + per_slice - 1) / per_slice, run_slice, attempt);
    } while (attempt->outcome == ASSUMED_WRONGLY);
    return attempt->outcome;
}

/* Runs a cluster from the middle of the grid for a while, to see what it costs. 0 if the grid is not worth slicing. */
static uint64_t choose_blocks_per_slice(Attempt *attempt)
{
    const SbGrid *grid = attempt->grid;
    uint64_t size = sb_dim_volume(sb_cluster_shape(grid->launch)), clusters = grid->block_count / size;
    uint64_t steps_per_slice = SLICE_WORK / grid->decoded->step_cost;
    Outcome outcome = run_blocks(attempt, clusters / 2 * size, size, size, steps_per_slice / 2);
    undo(attempt);
    uint64_t per_slice = outcome == OUT_OF_TIME ? 1 : MAX(steps_per_slice / MAX(attempt->steps, 1), 1);
    return outcome != FAILED && clusters >= FEWEST_SLICES * per_slice ? per_slice * size : 0;
}

static bool may_be_sliced(const SbGrid *grid)
{
    const SbSimDevice *device = grid->device;
    const SbDecodedKernel *decoded = grid->decoded;
    for (const SbChecker *checker = device->checkers; checker < device->checkers + device->checker_count; checker++)
        if (checker->hooks->forbids_slices && checker->hooks->forbids_slices(checker->state))
            return false;
    double likely_work = (double)grid->block_count * sb_warps_per_block(grid) * (double)decoded->op_count *
                         decoded->step_cost * (decoded->has_loops ? ASSUMED_ITERATIONS : 1);
    /* A block's multiprocessor has to vary from run to run, as it does when all blocks start in a shuffled order. */
    return !decoded->reads_sm_id && !grid->launch->cooperative && !grid->launch->dependent && !device->policy.samples &&
           likely_work >= FEWEST_SLICES * SLICE_WORK &&
           grid->block_count >= FEWEST_SLICES * sb_dim_volume(sb_cluster_shape(grid->launch));
}

static void commit(const Attempt *attempt)
{
    SbGrid *grid = attempt->grid;
    grid->blocks_started = attempt->blocks_started;
    grid->blocks_finished = attempt->blocks_finished;
    for (size_t i = 0; i < grid->decoded->op_count; i++)
        grid->executed[i] |= attempt->executed[i];
    grid->device->state.steps += attempt->steps;
    if (attempt->outcome == OUT_OF_TIME)
        sb_state_exhaust(&grid->device->state, sb_time_resource);
}

bool sb_run_in_slices(SbSimDevice *device)
{
    SbGrid *grid = device->grids->len == 1 ? device->grids->pdata[0] : NULL;
    uint64_t deadline = device->policy.step_deadline;
    if (!grid || grid->state != SB_GRID_QUEUED || device->state.status != SB_RUNNING ||
        (deadline && deadline <= device->state.steps) || !may_be_sliced(grid))
        return false;
    g_autoptr(SbSharing) sharing = sb_sharing_new(device);
    g_autofree bool *executed = g_new(bool, grid->decoded->op_count);
    Attempt attempt = {grid, sharing, device->policy, device->policy.deadline - sb_clock_seconds(device->policy.clock),
                       .executed = executed};
    attempt.policy.suspends = false;
    attempt.policy.most_kept = 0;
    attempt.policy.progress.tell = NULL;
    uint64_t per_slice = choose_blocks_per_slice(&attempt);
    bool is_sliced = per_slice > 0 && run_blocks(&attempt, 0, grid->block_count, per_slice,
                                                 deadline ? deadline - device->state.steps : 0) != FAILED;
    if (is_sliced)
        commit(&attempt);
    else
        undo(&attempt);
    /* Only work that counts takes from the run's time, so that a guess cannot make it run out. */
    if (counts_thread_time(&attempt))
        device->policy.deadline =
            sb_clock_seconds(device->policy.clock) + attempt.seconds_allowed - (is_sliced ? attempt.seconds : 0);
    return is_sliced;
}
