/* bench_sim EXPERIMENT.yaml [NAME=VALUE]...: one run of each variant's first cell, with the checks and without, on one
 * thread and on all. Prints a Markdown table. */
#include <math.h>
#include <stdio.h>

#include "base/parallel.h"
#include "experiment/compile/compile.h"
#include "experiment/plan/inputs.h"
#include "sim/run.h"
#include "sim/sim.h"
#include "support/trial.h"

enum { TRIES = 5 };

static void use_threads(size_t count)
{
    g_autofree char *text = g_strdup_printf("%zu", count);
    g_setenv("SAMEBITS_THREADS", text, true);
}

static double seconds_of(const SbDecodedCell *decoded, bool checks, size_t threads)
{
    use_threads(threads);
    double start = sb_clock_seconds(CLOCK_MONOTONIC);
    g_autoptr(SbCellRun) run = sb_cell_run(
        decoded,
        &(SbRunRequest){.checks = checks, .clock = CLOCK_MONOTONIC, .deadline = INFINITY, .memory_limit = UINT64_MAX});
    const SbRunState *state = &run->device->state;
    if (state->status != SB_RUNNING || sb_findings_have(&state->findings, SB_KIND_DEFECT))
        g_error("the kernel has a defect, or did not finish");
    return sb_clock_seconds(CLOCK_MONOTONIC) - start;
}

static void measure(const SbExperiment *experiment, size_t variant, const SbOverrides *overrides, size_t threads)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GError) error = NULL;
    SbDevice device = sb_sim_device();
    SbJob *job = sb_plan(pool, experiment, variant, overrides, &device, &error);
    g_assert_no_error(error);
    sb_compile_jobs(pool, &job, 1, &device, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(job->failures.count, ==, 0);
    g_assert_true(sb_inputs_load(sb_pool_own(pool, job, (GDestroyNotify)sb_inputs_release), NULL));
    const SbCell *cell = sb_first_cell(job);
    const SbDecodedCell *decoded = sb_decode_cell(pool, sb_image_new(pool, cell->code, NULL), job, cell, NULL);

    double unchecked = INFINITY, checked = INFINITY, parallel = INFINITY;
    for (int try = 0; try < TRIES; try++) {
        unchecked = fmin(unchecked, seconds_of(decoded, false, 1));
        checked = fmin(checked, seconds_of(decoded, true, 1));
        parallel = fmin(parallel, seconds_of(decoded, true, threads));
    }
    printf("| %s | %.3f s | %.3f s (%.2fx) | %.3f s (%.2fx as fast) |\n", job->variant, unchecked, checked,
           checked / unchecked, parallel, checked / parallel);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    SbExperiment *experiment = argc > 1 ? sb_experiment_load(argv[1], &error) : NULL;
    if (!experiment) {
        fprintf(stderr, "%s\n", error ? error->message : "usage: bench_sim EXPERIMENT.yaml [NAME=VALUE]...");
        return 2;
    }
    size_t threads = sb_thread_count();
    printf("| variant | checks off | checked | checked, on %zu threads |\n|---|---|---|---|\n", threads);
    for (size_t i = 0; i < sb_experiment_variant_count(experiment); i++)
        measure(experiment, i, &(SbOverrides){.set = (const char *const *)argv + 2}, threads);
    sb_experiment_free(experiment);
    return 0;
}
