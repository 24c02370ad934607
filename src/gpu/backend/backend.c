/* Runs batches of a cell. The first few runs go one at a time, to be timed; later ones go as many at once as the slots
 * and a tenth of a second allow, replayed from a graph, because for a small kernel the launches are most of the cost.
 */
#include "gpu/backend/disturbance.h"
#include "gpu/backend/partition.h"
#include "gpu/backend/steps.h"

enum { TIMED_RUNS = 6, MOST_QUEUED_LAUNCHES = 512, FIRST_TO_CAPTURE_DEPENDENTS = 12030 };
static const double BATCH_SECONDS = 0.1;

typedef struct SbLoadedCell {
    SbPool *pool;
    const SbJob *job;
    const SbCell *cell;
    CUmodule module;
    GError *refusal; /* of the code, by the driver */
    SbBuffers *buffers;
    SbBoundLaunch *launches;
    uint64_t *excesses;        /* for sb_cuts_enqueue; NULL if no output has a length */
    uint64_t launches_per_run; /* with the copies around them */
    bool can_capture;
    SbPartition partition; /* zeros unless the cell sweeps `sm_count` */

    CUevent start, end;
    uint64_t runs;
    double run_seconds; /* of the latest timed run */
    uint32_t batch_limit;
    CUgraphExec full_batch;
    SbStress stress;
} Loaded;

/* The state of a batch. A kernel's fault is no error of ours, so it travels here. */
typedef struct {
    SbGpu *gpu;
    const SbDisturbance *disturbance;
    int64_t deadline;
    uint64_t queued; /* entries of this run, since the last wait */
    CUresult fault;
    const SbBoundLaunch *refused;
} Attempt;

/* At most, for one repetition. */
static uint64_t queue_entries(const SbLaunch *launch)
{
    return 1 + 2 * launch->texture_count + launch->stored_map_count;
}

/* The nodes of a graph need not stay on the SMs of the stream that they were captured from. */
static bool restrict_sms(SbGpu *gpu, Loaded *loaded, GError **error)
{
    const SbCell *cell = loaded->cell;
    uint32_t wanted = sb_sweep_sm_count(cell->sweep);
    bool has_clusters = false;
    for (size_t i = 0; i < cell->launch_count; i++)
        has_clusters |= sb_dim_volume(cell->launches[i].cluster) > 1;
    if (wanted > 0 && !sb_partition_enter(gpu, wanted, has_clusters, &loaded->partition, error))
        return false;
    loaded->can_capture &= !loaded->partition.context;
    return true;
}

static bool load(void *state, const SbJob *job, const SbCell *cell, SbRole role, uint32_t *batch_limit, GError **error)
{
    SbGpu *gpu = state;
    Loaded *loaded = gpu->cell = g_new0(Loaded, 1);
    *loaded = (Loaded){.pool = sb_pool_new(), .job = job, .cell = cell, .batch_limit = 1};
    *batch_limit = 1;
    loaded->can_capture = true;
    loaded->launches_per_run = sb_cut_count(cell);
    for (size_t i = 0; i < cell->buffer_count; i++)
        loaded->launches_per_run += cell->buffers[i].pointer_count > 0;
    for (const SbLaunch *launch = cell->launches; launch < cell->launches + cell->launch_count; launch++) {
        loaded->launches_per_run += launch->repeat * queue_entries(launch) + launch->before.count + launch->after.count;
        loaded->can_capture &= !launch->dependent || gpu->cuda_version >= FIRST_TO_CAPTURE_DEPENDENTS;
    }
    loaded->can_capture &= loaded->launches_per_run < MOST_QUEUED_LAUNCHES;
    if (!restrict_sms(gpu, loaded, error))
        return false;
    if (cell->original ? !sb_disturbed_load(gpu, cell, &loaded->module, &loaded->refusal)
                       : !sb_gpu_load_code(gpu, cell->code, &loaded->module, &loaded->refusal))
        return true;
    if (sb_cut_count(cell) > 0) {
        loaded->excesses = sb_gpu_pinned(gpu, cell->buffer_count * sizeof *loaded->excesses, error);
        if (!loaded->excesses)
            return false;
    }
    loaded->buffers =
        sb_buffers_new(gpu, cell, loaded->module, role == SB_ROLE_SUBJECT ? job->runs : 1, role == SB_ROLE_BARE, error);
    if (loaded->buffers)
        loaded->launches = sb_launches_bind(loaded->pool, gpu, cell, loaded->module, loaded->buffers, error);
    return loaded->launches && SB_GPU(gpu, error, cuEventCreate, &loaded->start, CU_EVENT_DEFAULT) &&
           SB_GPU(gpu, error, cuEventCreate, &loaded->end, CU_EVENT_DEFAULT);
}

static void unload(void *state)
{
    SbGpu *gpu = state;
    g_autofree Loaded *loaded = g_steal_pointer(&gpu->cell);
    sb_pool_free(loaded->pool);
    g_clear_pointer(&loaded->buffers, sb_buffers_free);
    sb_stress_clear(gpu, &loaded->stress);
    SB_GPU_RELEASE(gpu, cuMemFreeHost, loaded->excesses);
    SB_GPU_RELEASE(gpu, cuGraphExecDestroy, loaded->full_batch);
    SB_GPU_RELEASE(gpu, cuEventDestroy, loaded->start);
    SB_GPU_RELEASE(gpu, cuEventDestroy, loaded->end);
    SB_GPU_RELEASE(gpu, cuModuleUnload, loaded->module);
    sb_partition_leave(gpu, &loaded->partition);
    g_clear_error(&loaded->refusal);
}

static bool wait(Attempt *attempt)
{
    attempt->fault = sb_gpu_wait(attempt->gpu, (double)(attempt->deadline - g_get_monotonic_time()) / G_USEC_PER_SEC);
    return attempt->fault == CUDA_SUCCESS;
}

/* A full queue would block us inside the driver, where no timeout reaches. */
static bool make_room(Attempt *attempt, uint64_t entries)
{
    attempt->queued += entries;
    if (attempt->queued < MOST_QUEUED_LAUNCHES)
        return true;
    attempt->queued = 0;
    return wait(attempt);
}

static bool enqueue_steps(Attempt *attempt, SbCellSteps steps, GError **error)
{
    const Loaded *loaded = attempt->gpu->cell;
    for (size_t i = 0; i < steps.count; i++)
        if (!make_room(attempt, 1) ||
            !sb_step_enqueue(attempt->gpu, loaded->cell, loaded->buffers, &steps.items[i], error))
            return false;
    return true;
}

/* What comes between two launches that do not overlap. Either may be NULL, and they are one for a repetition. */
static bool enqueue_between(Attempt *attempt, const SbBoundLaunch *previous, const SbBoundLaunch *next, GError **error)
{
    bool repeats = previous == next;
    return (!previous || (sb_textures_copy_back(previous->textures, error) &&
                          (repeats || enqueue_steps(attempt, previous->launch->after, error)))) &&
           (!next || ((repeats || enqueue_steps(attempt, next->launch->before, error)) &&
                      sb_textures_copy_in(next->textures, error)));
}

/* Nothing of ours comes between a dependent launch and the one before it, since that would keep them apart. The run's
 * first launch follows our reset, which it must never overlap. */
static bool enqueue_run(Attempt *attempt, GError **error)
{
    const Loaded *loaded = attempt->gpu->cell;
    const SbBoundLaunch *previous = NULL;
    attempt->queued = 0;
    for (const SbBoundLaunch *bound = loaded->launches; bound < loaded->launches + loaded->cell->launch_count; bound++)
        for (uint64_t i = 0; i < bound->launch->repeat; i++, previous = bound) {
            bool overlaps = previous && bound->launch->dependent;
            if (!make_room(attempt, queue_entries(bound->launch)) ||
                (!overlaps && !enqueue_between(attempt, previous, bound, error)))
                return false;
            attempt->fault = sb_launch_enqueue(attempt->gpu, bound, overlaps);
            if (attempt->fault != CUDA_SUCCESS) {
                attempt->refused = bound;
                return false;
            }
        }
    return enqueue_between(attempt, previous, NULL, error);
}

static bool enqueue_batch(Attempt *attempt, uint32_t count, bool timed, GError **error)
{
    SbGpu *gpu = attempt->gpu;
    Loaded *loaded = gpu->cell;
    if (!sb_buffers_begin(loaded->buffers, count, error))
        return false;
    for (uint32_t slot = 0; slot < count; slot++)
        if (!sb_buffers_reset(loaded->buffers, slot, count, error) ||
            (attempt->disturbance &&
             !sb_disturbance_enqueue(gpu, &loaded->stress, loaded->module, attempt->disturbance, error)) ||
            (timed && !SB_GPU(gpu, error, cuEventRecord, loaded->start, gpu->stream)) || !enqueue_run(attempt, error) ||
            (timed && !SB_GPU(gpu, error, cuEventRecord, loaded->end, gpu->stream)) ||
            !sb_cuts_enqueue(gpu, loaded->cell, loaded->buffers, loaded->excesses, error))
            return false;
    return sb_buffers_reset(loaded->buffers, count, count, error) && sb_buffers_hash(loaded->buffers, count, error);
}

static bool capture_full_batch(Attempt *attempt, GError **error)
{
    SbGpu *gpu = attempt->gpu;
    if (!SB_GPU(gpu, error, cuStreamBeginCapture, gpu->stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL))
        return false;
    CUgraph graph = NULL;
    bool captured = enqueue_batch(attempt, gpu->cell->batch_limit, false, error);
    captured &= SB_GPU(gpu, captured ? error : NULL, cuStreamEndCapture, gpu->stream, &graph);
    captured = captured && SB_GPU(gpu, error, cuGraphInstantiateWithFlags, &gpu->cell->full_batch, graph, 0);
    SB_GPU_RELEASE(gpu, cuGraphDestroy, graph);
    return captured;
}

static bool submit(Attempt *attempt, const SbBatch *batch, bool timed, GError **error)
{
    SbGpu *gpu = attempt->gpu;
    Loaded *loaded = gpu->cell;
    sb_buffers_choose_poisons(loaded->buffers, batch);
    bool repays_capture = loaded->job->runs > 4 * (uint64_t)batch->count || loaded->runs > loaded->job->runs;
    if (timed || batch->disturbance || batch->count != loaded->batch_limit || !repays_capture || !loaded->can_capture)
        return enqueue_batch(attempt, batch->count, timed, error);
    return (loaded->full_batch || capture_full_batch(attempt, error)) &&
           SB_GPU(gpu, error, cuGraphLaunch, loaded->full_batch, gpu->stream);
}

static bool take_time(SbGpu *gpu, SbOutcome *outcome, GError **error)
{
    Loaded *loaded = gpu->cell;
    float milliseconds;
    if (!SB_GPU(gpu, error, elapsed_time, &milliseconds, loaded->start, loaded->end))
        return false;
    outcome->seconds = loaded->run_seconds = milliseconds / 1000.0;
    if (loaded->runs == TIMED_RUNS) {
        uint64_t room = MIN(sb_buffers_slots(loaded->buffers), MOST_QUEUED_LAUNCHES / (loaded->launches_per_run + 1));
        outcome->batch_limit = loaded->batch_limit =
            (uint32_t)fmax(1, fmin(BATCH_SECONDS / outcome->seconds, (double)room));
    }
    return true;
}

static bool check_inputs(void *state, bool *intact, GError **error)
{
    const SbGpu *gpu = state;
    return sb_buffers_check_inputs(gpu->cell->buffers, intact, error);
}

static bool run(void *state, const SbBatch *batch, SbOutcome *outcome, GError **error)
{
    SbGpu *gpu = state;
    Loaded *loaded = gpu->cell;
    if (loaded->refusal) {
        sb_findings_add(outcome->pool, &outcome->findings,
                        &(SbFinding){.cause = SB_CAUSE_COMPILE, .message = loaded->refusal->message});
        return true;
    }
    bool timed = loaded->runs < TIMED_RUNS;
    double allowance = fmin(loaded->job->timeout + 2 * (batch->count - 1) * loaded->run_seconds, 1e9);
    Attempt attempt = {.gpu = gpu,
                       .disturbance = batch->disturbance,
                       .deadline = g_get_monotonic_time() + (int64_t)(allowance * G_USEC_PER_SEC)};

    /* A kernel that has faulted makes our own next call fail, so the stream is asked first what went wrong. */
    g_autoptr(GError) failure = NULL;
    submit(&attempt, batch, timed, &failure);
    if (attempt.fault != CUDA_ERROR_TIMEOUT) {
        CUresult refusal = attempt.fault;
        if (wait(&attempt))
            attempt.fault = refusal;
    }
    if (attempt.fault != CUDA_SUCCESS) {
        sb_launch_report(gpu, loaded->job, loaded->cell, attempt.refused, attempt.fault, outcome);
        return true;
    }
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }

    sb_cuts_report(loaded->cell, loaded->excesses, outcome);
    bool first = loaded->runs == 0, intact;
    loaded->runs += batch->count;
    outcome->sms = loaded->partition.sms;
    return sb_disturbance_finish(gpu, &loaded->stress, error) &&
           sb_buffers_collect(loaded->buffers, batch->count, outcome, error) &&
           (!timed || take_time(gpu, outcome, error)) && (!first || check_inputs(gpu, &intact, error));
}

static SbAddress output(void *state, uint32_t slot, uint32_t buffer)
{
    const SbGpu *gpu = state;
    return sb_buffers_output(gpu->cell->buffers, slot, buffer);
}

const SbBackend sb_backend_gpu = {
    .name = "gpu",
    .load = load,
    .run = run,
    .output = output,
    .check_inputs = check_inputs,
    .unload = unload,
    .memory = &sb_gpu_memory,
};
