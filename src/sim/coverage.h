/* Which operations of a cell's kernels have run, and what that says of the user's lines. */
#pragma once

#include "model/coverage.h"
#include "sim/decode/kernel.h"

typedef struct {
    const SbDecodedKernel *const *kernels;
    size_t kernel_count;
    bool **executed; /* by kernel, then by operation */
    bool wrote_output;
} SbExecuted;

/* With nothing marked. It lives in `pool`, and borrows `kernels`. */
SbExecuted *sb_executed_new(SbPool *pool, const SbDecodedKernel *const *kernels, size_t count);
/* Both are of the same kernels. */
void sb_executed_merge(SbExecuted *all, const SbExecuted *more);
/* Lives in `pool`, with its texts. */
const SbRunCoverage *sb_executed_lines(SbPool *pool, const SbExecuted *executed);
