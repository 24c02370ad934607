/* A function as its idioms are studied: with its callees written out in place, and with parameters and spilled
 * variables as registers. Unoptimised code, in which even atomicCAS is a call, then looks like optimised code.
 * It is never executed. */
#pragma once

#include "sim/decode/decoder.h"

typedef struct {
    SbOp *ops;
    size_t op_count;
    uint32_t *origins; /* for each, the program's operation that it is a copy of */
    SbRow row_count;
} SbFlat;

/* Lives in `pool`. Sets `covered`, by function index, for the function and those written out in it. */
SbFlat sb_flatten(SbPool *pool, const SbProgram *program, const SbPtxFunction *function, bool *covered);
