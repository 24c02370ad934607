/* The simulator's second opinion on a job that runs on a GPU, formed on the host meanwhile. */
#pragma once

#include "experiment/plan/plan.h"
#include "model/device.h"
#include "model/record.h"

#define SB_EVIDENCE_AT_SIM_SIZES SB_EVIDENCE_SIMULATOR " at the `sim:` sizes"

typedef struct SbOpinion SbOpinion;

/* Where the job came from, to plan it again at its `sim` sizes. */
typedef struct {
    const SbExperiment *experiment;
    size_t variant;
    SbOverrides overrides;
    SbDevice device;
} SbOrigination;

/* Borrows `job`, with its inputs, until sb_opinion_finish. */
SbOpinion *sb_opinion_start(const SbJob *job, SbOrigination origination, double seconds);
/* Waits for it, and frees it. `record` gets its findings, notes and `checks.races`, in `pool`. */
void sb_opinion_finish(SbOpinion *opinion, SbPool *pool, SbRecord *record);
