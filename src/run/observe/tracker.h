/* Follows one output through the runs of one cell. */
#pragma once

#include "model/frequencies.h"
#include "run/observe/accumulator.h"

/* What one output is compared with, for the whole job. */
typedef struct {
    uint32_t buffer;
    SbSnapshot *want; /* the reference, or else the job's first run, once there has been one */
    bool is_reference;
    SbUsedTolerance tolerance; /* chosen at that first run */

    /* The job's worst run so far, if the method keeps it. */
    SbWorst worst;
    GBytes *worst_got, *worst_want;
} SbExpectation;

typedef struct {
    SbObserver *observer;
    SbExpectation *expectation; /* its `want` is used only if `compares_with_want` */
    bool compares_with_want;
    const SbBuffer *buffer;

    SbSnapshot *first;
    SbSnapshot *worst; /* if the method keeps it */
    SbFrequencies *frequencies;
    uint64_t runs, runs_like_first;
    SbAccumulator between_runs, against_want;
} SbOutputTracker;

SbOutputTracker sb_tracker(SbObserver *observer, SbExpectation *expectation, bool compares_with_want);
void sb_tracker_clear(SbOutputTracker *tracker);

/* Takes in the batch that has just run. */
bool sb_tracker_batch(SbOutputTracker *tracker, SbBatch batch, GError **error);
/* Whether any run so far has differed from the first by more than the tolerance. */
bool sb_tracker_is_far(SbOutputTracker *tracker, bool *far, GError **error);
bool sb_tracker_finish(SbOutputTracker *tracker, SbOutputResult *result, GError **error);
