#include "support/trial.h"

#include "experiment/compile/compile.h"

Trial *trial_new(void)
{
    Trial *trial = g_new0(Trial, 1);
    trial->scratch = scratch_new();
    trial->pool = sb_pool_new();
    trial->device =
        (SbDevice){.name = "the test device", .arch = 90, .sm_count = 100, .memory = 1 << 30, .shared_limit = 1 << 16};
    scratch_write(trial->scratch, "k.cu", "", -1);
    return trial;
}

void trial_free(Trial *trial)
{
    sb_pool_free(trial->pool);
    scratch_free(trial->scratch);
    g_free(trial);
}

static void *conclude(Trial *trial, void *result, GError *error)
{
    g_assert_true(result || error);
    trial->message = error ? sb_pool_strdup(trial->pool, error->message) : "";
    sb_pool_own(trial->pool, error, (GDestroyNotify)g_error_free);
    return error ? NULL : result;
}

const SbExperiment *trial_load(Trial *trial, const char *yaml)
{
    GError *error = NULL;
    SbExperiment *experiment = sb_experiment_load(scratch_write(trial->scratch, "e.yaml", yaml, -1), &error);
    return conclude(trial, sb_pool_own(trial->pool, experiment, (GDestroyNotify)sb_experiment_free), error);
}

SbJob *trial_plan(Trial *trial, const char *yaml)
{
    const SbExperiment *experiment = trial_load(trial, yaml);
    if (!experiment)
        return NULL;
    GError *error = NULL;
    SbJob *job = sb_plan(trial->pool, experiment, trial->variant, &trial->overrides, &trial->device, &error);
    return conclude(trial, job, error);
}

SbJob *trial_compile(Trial *trial, const char *yaml)
{
    SbJob *job = trial_plan(trial, yaml);
    if (!job)
        return NULL;
    GError *error = NULL;
    sb_compile_jobs(trial->pool, &job, 1, &trial->device, &error);
    return conclude(trial, job, error);
}

void *trial_expect(const Trial *trial, const void *result)
{
    if (!result)
        g_error("refused: %s", trial->message);
    return (void *)result;
}

void assert_refused(const Trial *trial, const void *result, const char *part)
{
    if (result)
        g_error("accepted, but expected \"%s\"", part);
    assert_contains(trial->message, part);
}
