/* The simulator as a backend. A batch's runs are independent of each other, so they are spread over the cores. */
#include <inttypes.h>

#include "base/interrupt.h"
#include "base/parallel.h"
#include "sim/run.h"
#include "sim/sim.h"
#include "sim/unused_reads.h"

enum { SIMULATED_ARCH = 90, SHARED_LIMIT = 227 * 1024, MOST_RUNS_PER_THREAD = 32, BATCH_SECONDS = 2 };

/* What is left of a run once its device is gone. */
typedef struct {
    SbPool *pool;
    const void **outputs; /* by buffer; NULL if there was no room */
    SbFindings findings;
    const char *printed;
    double seconds;
    uint64_t memory;
    SbExecuted *executed;
    GHashTable *used_loads;
    const bool *written;
} Result;

struct SbSim {
    SbPool *code_pool; /* cells of a job often share their code */
    SbImage *image;
    GBytes *code;

    SbPool *cell_pool;
    const SbDecodedCell *decoded;
    SbRole role;
    Result first; /* the cell's first run, which shows what changes in the others */
    GArray *results;
    const SbBatch *batch;
    SbDigest *digests;
};

SbDevice sb_sim_device(void)
{
    return (SbDevice){.name = "simulator",
                      .simulated = true,
                      .arch = SIMULATED_ARCH,
                      .sm_count = SB_SM_COUNT,
                      .memory = sb_run_memory(),
                      .shared_limit = SHARED_LIMIT};
}

static void clear_result(void *result)
{
    g_clear_pointer(&((Result *)result)->pool, sb_pool_free);
    *(Result *)result = (Result){0};
}

SbSim *sb_sim_new(void)
{
    SbSim *sim = g_new0(SbSim, 1);
    sim->results = g_array_new(false, true, sizeof(Result));
    g_array_set_clear_func(sim->results, clear_result);
    return sim;
}

static void unload(void *state)
{
    SbSim *sim = state;
    g_array_set_size(sim->results, 0);
    clear_result(&sim->first);
    sim->decoded = NULL;
    g_clear_pointer(&sim->cell_pool, sb_pool_free);
}

static void forget_code(SbSim *sim)
{
    g_clear_pointer(&sim->code_pool, sb_pool_free);
    g_clear_pointer(&sim->code, g_bytes_unref);
    sim->image = NULL;
}

void sb_sim_free(SbSim *sim)
{
    unload(sim);
    forget_code(sim);
    g_array_unref(sim->results);
    g_free(sim);
}

static bool load(void *state, const SbJob *job, const SbCell *cell, SbRole role, uint32_t *batch_limit, GError **error)
{
    SbSim *sim = state;
    if (!cell->code->is_ptx)
        return sb_fail(error, job->at, "the simulator needs PTX, and %s holds none", cell->code->path);
    if (!sim->image || sim->code != cell->code->image) {
        forget_code(sim);
        sim->code_pool = sb_pool_new();
        sim->code = g_bytes_ref(cell->code->image);
        sim->image = sb_image_new(sim->code_pool, cell->code, error);
    }
    sim->cell_pool = sim->cell_pool ? sim->cell_pool : sb_pool_new();
    sim->decoded = sim->image ? sb_decode_cell(sim->cell_pool, sim->image, job, cell, error) : NULL;
    sim->role = role;
    /* The first run tells what a run costs. */
    *batch_limit = 1;
    return sim->decoded;
}

static void report_exhaustion(const SbCellRun *run)
{
    SbSimDevice *device = run->device;
    const SbLaunchProgress *last = run->launch_count ? &run->launches[run->launch_count - 1] : NULL;
    const SbLaunch *launch = last ? last->launch : NULL;
    bool of_time = device->state.exhaustion == sb_time_resource;
    const char *limit =
        of_time ? sb_pool_printf(device->state.pool, "its %g s", run->decoded->job->timeout) : device->state.exhaustion;
    const char *progress =
        launch ? sb_pool_printf(device->state.pool, " in %s, with %" PRIu64 " of %" PRIu64 " blocks finished",
                                launch->name, last->blocks_finished, sb_dim_volume(launch->grid))
               : "";
    sb_state_report(
        &device->state,
        &(SbFinding){
            .cause = of_time ? SB_CAUSE_TIMEOUT : SB_CAUSE_UNSUPPORTED,
            .subject = launch ? launch->name : NULL,
            .message = sb_pool_printf(device->state.pool, "the simulation ran out of %s%s", limit, progress),
            .why = of_time ? "this does not show that the kernel is wrong: no deadlock was proved, and the "
                             "simulator is far slower than a GPU"
                           : "this is a limit of the simulator, and does not show that the kernel is wrong",
            .repair = of_time ? "give smaller `params` under `sim:`, or raise `timeout`"
                              : "give smaller `params` under `sim:`",
        });
}

static uint64_t buffer_bytes(const SbCell *cell)
{
    uint64_t size = 0;
    for (size_t i = 0; i < cell->buffer_count; i++)
        size += sb_buffer_size(&cell->buffers[i]);
    return size;
}

static void run_one(void *state, size_t slot)
{
    SbSim *sim = state;
    const SbCell *cell = sim->decoded->cell;
    Result *result = &g_array_index(sim->results, Result, slot);
    uint64_t number = sim->batch->first + slot;
    g_autofree uint64_t *poisons = g_new(uint64_t, cell->buffer_count + 1);
    for (size_t i = 0; i < cell->buffer_count; i++)
        poisons[i] = sim->batch->poisons ? sim->batch->poisons[i] : number;

    double start = sb_clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    SbRunRequest request = {number,
                            SB_RUN_WHOLE,
                            sim->role == SB_ROLE_SUBJECT,
                            poisons,
                            CLOCK_THREAD_CPUTIME_ID,
                            .deadline = start + sim->decoded->job->timeout,
                            .memory_limit = sb_run_memory(),
                            .written = sim->first.written};
    g_autoptr(SbCellRun) run = sb_cell_run(sim->decoded, &request);
    SbSimDevice *device = run->device;
    result->pool = sb_pool_new();
    if (request.checks && device->state.status == SB_RUNNING) {
        sb_excuse_unused_reads(run, sim->first.used_loads);
        result->used_loads =
            sb_pool_own(result->pool, g_hash_table_ref(run->used_loads), (GDestroyNotify)g_hash_table_unref);
    }
    result->written = sb_pool_own(result->pool, g_memdup2(run->written, cell->buffer_count), g_free);
    result->outputs = sb_run_keep_outputs(result->pool, run);
    if (!result->outputs)
        sb_state_exhaust(&device->state, "memory");
    if (device->state.status == SB_EXHAUSTED)
        report_exhaustion(run);
    /* A defect in the first run is a better explanation of their difference. */
    if (device->state.status == SB_RUNNING && request.checks && sim->first.outputs &&
        !sb_findings_have(&sim->first.findings, SB_KIND_DEFECT))
        sb_run_blame_atomics(run, sim->first.outputs);
    sb_run_collect(result->pool, run, &result->findings);
    result->executed = sb_executed_new(result->pool, sim->decoded->kernels, cell->launch_count);
    sb_executed_merge(result->executed, run->executed);
    for (size_t i = 0; result->outputs && i < cell->buffer_count; i++)
        if (result->outputs[i])
            sim->digests[slot * cell->buffer_count + i] =
                sb_digest(result->outputs[i], sb_output_size(&cell->buffers[i]));
    result->printed = device->state.printed->len ? sb_pool_strdup(result->pool, device->state.printed->str) : NULL;
    result->seconds = sb_clock_seconds(CLOCK_THREAD_CPUTIME_ID) - start;
    result->memory = device->state.peak_memory + 3 * buffer_bytes(cell);
}

static uint32_t batch_limit_after(const Result *result)
{
    uint64_t per_thread = CLAMP(BATCH_SECONDS / MAX(result->seconds, 1e-3), 1, MOST_RUNS_PER_THREAD);
    return CLAMP(sb_run_memory() / MAX(result->memory, 1), 1, per_thread * sb_thread_count());
}

static bool run_batch(void *state, const SbBatch *batch, SbOutcome *outcome, GError **error)
{
    SbSim *sim = state;
    g_array_set_size(sim->results, 0);
    g_array_set_size(sim->results, batch->count);
    sim->batch = batch;
    sim->digests = outcome->digests;
    sb_parallel_for(batch->count, run_one, sim);
    if (sb_interrupted())
        return sb_fail(error, SB_NOWHERE, "interrupted");
    g_autoptr(SbPool) scratch = sb_pool_new();
    SbExecuted *executed = sb_executed_new(scratch, sim->decoded->kernels, sim->decoded->cell->launch_count);
    outcome->sms = sb_sweep_sm_count(sim->decoded->cell->sweep);
    /* Runs after a fault do not count, so that the findings do not depend on the size of the batches. */
    for (uint32_t slot = 0; slot < batch->count && !sb_findings_have(&outcome->findings, SB_KIND_FAULT); slot++) {
        const Result *result = &g_array_index(sim->results, Result, slot);
        for (size_t i = 0; i < result->findings.count; i++)
            sb_findings_add(outcome->pool, &outcome->findings, &result->findings.items[i]);
        sb_executed_merge(executed, result->executed);
        if (!outcome->printed)
            outcome->printed = sb_pool_strdup(outcome->pool, result->printed);
    }
    outcome->coverage = sb_executed_lines(outcome->pool, executed);
    Result *first = &g_array_index(sim->results, Result, 0);
    outcome->batch_limit = batch_limit_after(first);
    if (!sim->first.pool) {
        sim->first = *first;
        first->pool = NULL;
    }
    return true;
}

static SbAddress output(void *state, uint32_t slot, uint32_t buffer)
{
    const SbSim *sim = state;
    return (uintptr_t)g_array_index(sim->results, Result, slot).outputs[buffer];
}

const SbBackend sb_backend_sim = {
    .name = "sim", .finds_uninitialized = true, .load = load, .run = run_batch, .output = output, .unload = unload};
