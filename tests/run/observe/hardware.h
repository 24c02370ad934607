/* The simulator, made to behave like a GPU: it reports nothing but faults, and it can be disturbed. So the runner's own
 * ways of finding defects are tested without a GPU. */
#pragma once

#include "support/command.h"
#include "support/trial.h"

/* The judged result of the first variant, in the trial's pool. `yaml` gets a first line that names `source`. */
const SbVariantResult *observe_like_a_gpu(Trial *trial, const char *source, const char *yaml, SbMethod method);

typedef struct {
    double seconds; /* what each run claims to have taken */
    /* What the last disturbed run was given. */
    uint32_t visit_mask;
    double timeout;
} Pace;

const SbVariantResult *observe_at_a_pace(Trial *trial, const char *source, const char *yaml, SbMethod method,
                                         Pace *pace);
