/* Measures how an output varied, with the kernels and the tolerance that `samebits run` uses. */
#pragma once

#include "program/injected/replay/runs.h"

/* The spans of a segment up to the last that changed. */
typedef struct {
    const SbSegment *segment;
    size_t first, end;
} SbOutput;

/* Sets the frame's type, counts, tolerance and totals, and returns a bit per element, which the caller frees. If the
 * device has no room for that, it returns NULL, and the count is 0. */
uint64_t *sb_output_measure(SbRuns *runs, const SbTracedLaunch *launch, SbOutput output, SbOutputFrame *frame);
