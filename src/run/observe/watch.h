/* Follows one output through the runs of one cell. */
#pragma once

#include "model/frequencies.h"
#include "run/observe/account.h"

/* What one output is held against, for the whole job. */
typedef struct {
    uint32_t buffer;
    SbSnapshot *want; /* the reference, or else the job's first run, once there has been one */
    bool is_reference;
    SbUsedTolerance tolerance; /* chosen at that first run */

    /* The job's worst run so far, if the method keeps it. */
    SbWorst worst;
    GBytes *worst_got, *worst_want;
} SbStandard;

typedef struct {
    SbObserver *observer;
    SbStandard *standard; /* its `want` is used only if `meets_want` */
    bool meets_want;
    const SbBuffer *buffer;

    SbSnapshot *first;
    SbSnapshot *worst; /* if the method keeps it */
    SbFrequencies *frequencies;
    uint64_t runs, runs_like_first;
    SbAccount between_runs, against_want;
} SbWatch;

SbWatch sb_watch(SbObserver *observer, SbStandard *standard, bool meets_want);
void sb_watch_clear(SbWatch *watch);

/* Takes in the batch that has just run. */
bool sb_watch_batch(SbWatch *watch, SbBatch batch, GError **error);
/* Whether any run so far has differed from the first by more than the tolerance. */
bool sb_watch_is_far(SbWatch *watch, bool *far, GError **error);
bool sb_watch_finish(SbWatch *watch, SbOutputResult *record, GError **error);
