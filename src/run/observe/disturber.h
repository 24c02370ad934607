/* Decides what each disturbed run of one cell undergoes. Run 0 is the same code, undisturbed, which the others are
 * compared with: rewriting may change which operations ptxas fuses, but all runs of the rewritten code share that. */
#pragma once

#include "gpu/disturb/control.h"
#include "run/observe/observer.h"

typedef struct {
    SbPool *pool;
    SbCell cell;          /* the one to load */
    SbSurvey survey;      /* empty, if the code is not PTX */
    SbJob job;            /* the one to load it for; its timeout allows for the pauses */
    double plain_seconds; /* 0 until a run has been timed */

    SbControl control;
    SbDisturbance disturbance;
    uint64_t *poisons;
} SbDisturber;

/* With `rewrite` false, or code that is not PTX, uses only what needs no rewriting. */
SbDisturber *sb_disturber_new(const SbJob *job, const SbCell *cell, bool rewrite, GError **error);
void sb_disturber_free(SbDisturber *disturber);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbDisturber, sb_disturber_free)

/* Fits the pauses and the timeout to how long an undisturbed run takes. Only the first time that is not 0 counts. */
void sb_disturber_calibrate(SbDisturber *disturber, double plain_seconds);

/* One run, valid until the next call. The seed and the time in `request` are filled in here. */
SbBatch sb_disturber_batch(SbDisturber *disturber, SbDisturbRequest request);
