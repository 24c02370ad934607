/* Which cell of a newer result stands for a cell of an older one, though the two may sweep different params. */
#pragma once

#include "model/work_index.h"

typedef struct {
    const SbVariantResult *older, *newer;
    const SbWorkIndex *index; /* of the newer */
} SbSuccessors;

/* It lives in `pool`. */
SbSuccessors sb_successors(SbPool *pool, const SbVariantResult *older, const SbVariantResult *newer);
/* NULL if the newer has none. A param that only one of the two sweeps must have the other's fixed value; where a new
 * sweep leaves that value out, its first stands in, and `*is_exact` is false. */
const SbCellResult *sb_successor(const SbSuccessors *successors, const SbCellResult *older, bool *is_exact);
