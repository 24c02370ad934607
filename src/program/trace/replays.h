/* Turns the logs of a replay into a judged result: a kernel is a variant, and each replayed launch a cell. */
#pragma once

#include <regex.h>

#include "model/result.h"
#include "program/trace/log_set.h"

/* In the reason why an output of a launch was left unchecked. */
#define SB_IS_A_WORKSPACE ", which varies, is a workspace, "

/* A waiver for the kernels whose demangled names match. */
typedef struct {
    SbWaiver waiver;
    const regex_t *kernels;
} SbKernelWaiver;

/* An output that is not judged in the kernels whose demangled names match. */
typedef struct {
    const char *output;
    const regex_t *kernels;
} SbNamedWorkspace;

typedef struct {
    const char *program;
    SbOrigin origin;
    bool required[SB_CONTRACT_COUNT];
    SbKernelWaiver *waivers;
    size_t waiver_count;
    SbNamedWorkspace *workspaces;
    size_t workspace_count;
    bool was_interrupted;
} SbTraceJob;

SbPolicy sb_kernel_policy(SbPool *pool, const SbTraceJob *job, const char *name);
/* Instances of one template may shorten alike, so the second and later ones get a number. `uses` counts them. */
const char *sb_distinct_name(SbPool *pool, GHashTable *uses, const char *short_name);

bool sb_has_launches_outside_regions(const SbResult *result);

/* One for each of the log's kernels, by its id, not yet judged. What was not replayed is listed in `result`. */
SbVariantResult *sb_replayed_variants(SbPool *pool, const SbTraceJob *job, const SbLog *log, SbResult *result);
/* The result lives in `pool`, and borrows from the logs. */
SbResult sb_replays_result(SbPool *pool, const SbTraceJob *job, const SbLogSet *set);

/* Adds what went wrong in the tracer to the result's problems. For records too. */
void sb_log_problems(SbPool *pool, const SbLog *log, SbResult *result);
/* The same for all, and also if they have no launch. */
void sb_log_set_problems(SbPool *pool, const SbLogSet *set, SbResult *result);
