/* An experiment and a device become cells with concrete launches. */
#pragma once

#include "experiment/plan/overrides.h"
#include "experiment/spec/experiment.h"
#include "model/device.h"
#include "model/job.h"

/* The job lives in `pool` and borrows `experiment`. No input is read or generated yet, but its size is checked.
 * On a simulated device the experiment's `sim` settings apply. */
SbJob *sb_plan(SbPool *pool, const SbExperiment *experiment, size_t variant, const SbOverrides *overrides,
               const SbDevice *device, GError **error);
