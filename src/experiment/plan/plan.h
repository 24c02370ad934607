/* An experiment and a device become cells with concrete launches. */
#pragma once

#include "experiment/spec/experiment.h"
#include "model/device.h"
#include "model/job.h"

/* The command line's settings, as typed; they win over the experiment and over its `sim`. NULL changes nothing. */
typedef struct {
    const char *runs, *seed;
    const char *blocks;     /* "64,256" or "16x16,32x8" */
    const char *archs;      /* "sm_80,sm_90" */
    const char *const *set; /* "n=4096", up to a NULL; a name that the variant lacks is ignored */
} SbOverrides;

/* The job lives in `pool` and borrows `experiment`. No input is read or generated yet, but its size is checked.
 * On a simulated device the experiment's `sim` settings apply. */
SbJob *sb_plan(SbPool *pool, const SbExperiment *experiment, size_t variant, const SbOverrides *overrides,
               const SbDevice *device, GError **error);
