/* Runs a job's matrix on any backend, and writes down what happened. It draws no conclusion. */
#pragma once

#include "model/result.h"
#include "run/observe/runner.h"

/* A buffer as `setup` left it. */
typedef struct {
    uint32_t cell, buffer;
    GBytes *data;
} SbPrepared;

typedef struct {
    SbPrepared *buffers;
    size_t buffer_count;
    SbFindings faults;
} SbPreparation;

/* Runs the job's setup launches, if it has any. `preparation` lives in `pool`. */
bool sb_observe_setup(SbPool *pool, const SbRunner *runner, const SbJob *job, SbPreparation *preparation,
                      GError **error);
/* A copy of the job, in `pool`, that borrows the prepared data. */
const SbJob *sb_preparation_apply(SbPool *pool, const SbPreparation *preparation, const SbJob *original);

/* A copy of the job, in `pool`, in which every run makes the setup's launches and then the cell's own, from the buffers
 * as they were before the setup. It serves only to find defects: the results come from the prepared job. */
const SbJob *sb_job_with_setup(SbPool *pool, const SbJob *original);
/* Adds to `variant` the faults, and the effects of poison, that the runs of such a job showed. */
void sb_variant_add_setup_runs(SbPool *pool, SbVariantResult *variant, const SbVariantResult *observed);

/* Adds cells (one per cell of the job), tolerances and findings to `variant`, in `pool`.
 * A kernel's fault is a finding, and ends the job; an error means that it could not be run. */
bool sb_observe(SbPool *pool, const SbRunner *runner, const SbJob *job, SbVariantResult *variant, GError **error);

/* Runs each cell once in SB_ROLE_BARE, for a tool that watches this process. `variant` gets only faults. */
bool sb_observe_bare(SbPool *pool, const SbRunner *runner, const SbJob *job, SbVariantResult *variant, GError **error);
