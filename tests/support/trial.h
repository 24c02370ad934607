/* Takes an experiment's text through loading, planning and compiling, in a folder of its own. */
#pragma once

#include "experiment/plan/plan.h"
#include "support/files.h"

typedef struct {
    Scratch *scratch;
    SbPool *pool;
    SbDevice device; /* an sm_90 with 100 SMs, 1 GiB and 64 KiB of shared memory, until a test changes it */
    SbOverrides overrides;
    size_t variant;
    const char *message; /* why the last step returned NULL */
} Trial;

/* The folder starts with an empty k.cu. */
Trial *trial_new(void);
void trial_free(Trial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

/* Each writes `yaml` to e.yaml, and does the steps before it too. The trial owns the result. */
const SbExperiment *trial_load(Trial *trial, const char *yaml);
SbJob *trial_plan(Trial *trial, const char *yaml);
SbJob *trial_compile(Trial *trial, const char *yaml);

/* Returns `result`, after asserting that the step gave one. */
void *trial_expect(const Trial *trial, const void *result);
#define must_plan(trial, yaml) ((SbJob *)trial_expect((trial), trial_plan((trial), (yaml))))
#define must_compile(trial, yaml) ((SbJob *)trial_expect((trial), trial_compile((trial), (yaml))))

/* Asserts that the step gave no result, and a message with `part` in it. */
void assert_refused(const Trial *trial, const void *result, const char *part);
