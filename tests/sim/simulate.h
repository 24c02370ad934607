/* Runs kernels from tests/sim/kernels on the simulator. */
#pragma once

#include "sim/sim.h"
#include "support/trial.h"

typedef struct {
    SbFindings findings;
    size_t distinct; /* results among the runs */
    SbDigest digest; /* of all the runs */
    const char *printed;
} Simulation;

/* Compiles kernels/`file` with the buffers of kernels/data.h, and loads the inputs. `settings` is YAML for the rest of
 * the experiment, in which `*data` stands for the kernels' arguments. The trial owns the job. */
SbJob *prepare_job(Trial *trial, const char *file, const char *settings);
/* Its steps before and after sb_compile_jobs, for jobs that are compiled together. `error` is the job's from there. */
SbJob *plan_job(Trial *trial, const char *file, const char *settings);
void load_job(Trial *trial, SbJob *job, const GError *error);
/* Makes the job's runs of its first cell, in batches of at most `batch_size`. */
Simulation simulate(Trial *trial, const SbJob *job, uint32_t batch_size);
/* All that the findings say, one per line. */
const char *findings_text(SbPool *pool, const SbFindings *findings);
