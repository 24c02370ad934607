#include "run/observe/hardware.h"

#include "experiment/plan/inputs.h"
#include "gpu/disturb/control.h"
#include "judge/judge.h"
#include "run/observe/observe.h"
#include "sim/sim.h"

typedef struct {
    SbSim *sim;
    SbPool *pool;
    const SbJob *job;
    SbCell cell;
    size_t own_buffers;
    Pace *pace;
} Hardware;

static bool load(void *state, const SbJob *job, const SbCell *cell, G_GNUC_UNUSED SbRole role, uint32_t *batch_limit,
                 G_GNUC_UNUSED GError **error)
{
    Hardware *hardware = state;
    hardware->job = job;
    hardware->cell = *cell;
    hardware->own_buffers = cell->buffer_count;
    hardware->cell.buffers = SB_NEW(hardware->pool, SbBuffer, cell->buffer_count + 1);
    memcpy(hardware->cell.buffers, cell->buffers, cell->buffer_count * sizeof *cell->buffers);
    *batch_limit = 1;
    return true;
}

/* The control block becomes one more buffer, so the cell is loaded anew for each run. */
static bool run(void *state, const SbBatch *batch, SbOutcome *outcome, GError **error)
{
    Hardware *hardware = state;
    size_t count = hardware->own_buffers;
    const SbDisturbance *disturbance = batch->disturbance;
    hardware->cell.buffer_count = count + (disturbance != NULL);
    if (disturbance)
        hardware->cell.buffers[count] = (SbBuffer){
            .name = "control",
            .type = SB_U8,
            .count = disturbance->control_size,
            .symbol = disturbance->symbol,
            .fill = SB_FILL_DATA,
            .data = sb_pool_own_bytes(hardware->pool, g_bytes_new(disturbance->control, disturbance->control_size))};
    uint64_t *poisons = SB_NEW(outcome->pool, uint64_t, count + 1);
    for (size_t i = 0; i < count; i++)
        poisons[i] = batch->poisons ? batch->poisons[i] : batch->first;

    /* One schedule for all, as a quiet GPU tends to have. */
    SbOutcome inner = {.pool = outcome->pool, .digests = SB_NEW(outcome->pool, SbDigest, count + 1)};
    uint32_t limit;
    sb_backend_sim.unload(hardware->sim);
    if (!sb_backend_sim.load(hardware->sim, hardware->job, &hardware->cell, SB_ROLE_HELPER, &limit, error) ||
        !sb_backend_sim.run(hardware->sim, &(SbBatch){.count = 1, .poisons = poisons}, &inner, error))
        return false;
    memcpy(outcome->digests, inner.digests, count * sizeof *inner.digests);
    outcome->findings = inner.findings;
    outcome->seconds = hardware->pace->seconds;
    if (disturbance)
        *hardware->pace =
            (Pace){outcome->seconds, ((const SbControl *)disturbance->control)->visit_mask, hardware->job->timeout};
    return true;
}

static SbAddress output(void *state, uint32_t slot, uint32_t buffer)
{
    return sb_backend_sim.output(((Hardware *)state)->sim, slot, buffer);
}

static void unload(void *state)
{
    sb_backend_sim.unload(((Hardware *)state)->sim);
}

static void set_up_and_observe(SbPool *pool, const SbRunner *runner, const SbJob *job, SbVariantResult *variant,
                               GError **error)
{
    SbPreparation preparation;
    SbVariantResult with_setup = {0};
    if (sb_observe_setup(pool, runner, job, &preparation, error) &&
        sb_observe(pool, runner, sb_preparation_apply(pool, &preparation, job), variant, error) &&
        sb_first_cell(job)->setup_count > 0 &&
        sb_observe(pool, runner, sb_job_with_setup(pool, job), &with_setup, error))
        sb_variant_add_setup_runs(pool, variant, &with_setup);
}

const SbVariantResult *observe_like_a_gpu(Trial *trial, const char *source, const char *yaml, SbMethod method)
{
    return observe_at_a_pace(trial, source, yaml, method, &(Pace){0});
}

const SbVariantResult *observe_at_a_pace(Trial *trial, const char *source, const char *yaml, SbMethod method,
                                         Pace *pace)
{
    static const SbBackend backend = {.name = "gpu", .load = load, .run = run, .output = output, .unload = unload};
    g_autofree char *path = source_path(source),
                    *whole = g_strdup_printf("source: '%s'\narchs: [sm_80]\n%s", path, yaml);
    SbJob *job = must_compile(trial, whole);
    job->method = method;
    g_autoptr(SbSim) sim = sb_sim_new();
    g_autoptr(GError) error = NULL;
    SbRunner runner = {.backend = &backend, .state = &(Hardware){.sim = sim, .pool = trial->pool, .pace = pace}};
    SbVariantResult *variant = SB_NEW(trial->pool, SbVariantResult, 1);
    if (sb_inputs_load(job, &error))
        set_up_and_observe(trial->pool, &runner, job, variant, &error);
    sb_inputs_release(job);
    g_assert_no_error(error);
    sb_judge(trial->pool, variant);
    return variant;
}
