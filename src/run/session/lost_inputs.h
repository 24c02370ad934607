/* Looks for input elements that reach the outputs in one cell and not in another. In a long sum, or a narrow type, one
 * that is dropped changes the result by less than any tolerance that allows for rounding. */
#pragma once

#include "model/result.h"

/* Adds symptoms to `variant`, which has the job's cells, and says in its `checks` how far the search got. */
void sb_find_lost_inputs(SbPool *pool, const SbJob *job, SbVariantResult *variant);
