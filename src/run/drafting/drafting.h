/* The policy of `init`: tries each kernel's guess on the simulator, improves it, and says how that went. */
#pragma once

#include "experiment/draft/draft.h"

enum { SB_TRIAL_SECONDS = 30 };

typedef struct {
    double seconds; /* of processor time, for all the kernels together */
    void (*progress)(const char *format, ...) G_GNUC_PRINTF(1, 2);
    void (*message)(const char *format, ...) G_GNUC_PRINTF(1, 2); /* what the user must know before a run */
} SbTrialRequest;

/* Replaces the draft's guesses with ones that live in `pool`. */
void sb_draft_try(SbPool *pool, const SbTrialRequest *request, SbDraftExperiment *draft);
