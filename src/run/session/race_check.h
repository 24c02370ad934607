/* Checks a job for races on the simulator, on the host's cores, while a GPU runs it. */
#pragma once

#include "experiment/plan/plan.h"
#include "model/device.h"
#include "model/result.h"

#define SB_EVIDENCE_AT_SIM_SIZES SB_EVIDENCE_SIMULATOR " at the `sim:` sizes"

typedef struct SbSimulatorCheck SbSimulatorCheck;

/* Where the job came from, to plan it again at its `sim` sizes. */
typedef struct {
    const SbExperiment *experiment;
    size_t variant;
    SbOverrides overrides;
    SbDevice device;
} SbJobSource;

/* Borrows `job` and `planned`, which is that job before its setup ran, with their inputs, until sb_race_check_finish.
 * `seconds` is the time budget; 0 for the default. */
SbSimulatorCheck *sb_race_check_start(const SbJob *job, const SbJob *planned, SbJobSource source, double seconds);
/* Waits for it, and frees it. `variant` gets its findings, notes, lines of coverage and `checks.races`, in `pool`. */
void sb_race_check_finish(SbSimulatorCheck *check, SbPool *pool, SbVariantResult *variant);

/* Checks only the setup, for a job that ran on the simulator. Adds to `variant`, and may lower its `checks.races`. */
void sb_race_check_setup(SbPool *pool, const SbJob *planned, SbVariantResult *variant);
