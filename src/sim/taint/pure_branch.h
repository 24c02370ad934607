/* A branch whose arms only compute is a select that the compiler chose to make with jumps, as it does for sinf() and
 * for divisions. An undefined condition there decides nothing but the values that the arms set. */
#pragma once

#include "sim/decode/kernel.h"

typedef struct SbPureBranch {
    uint32_t join; /* the operation at which all paths from it meet; 0 if one of them has an effect before that */
    SbRow *rows;   /* that are set on the way */
    size_t row_count;
} SbPureBranch;

/* Whether it changes nothing but its thread's registers and local memory. */
bool sb_op_is_pure(const SbDecodedKernel *decoded, const SbOp *op);
/* Lives in `pool`. */
const SbPureBranch *sb_analyse_branch(SbPool *pool, const SbDecodedKernel *decoded, const SbOp *branch);
