/* What a finding says of a difference along a swept param. */
#pragma once

#include "judge/differences.h"

/* Gives `finding` the param and its two values, what changed in the launches, and the other steps at which the bits
 * change. Its message, which tells how the two cells differ, becomes its `why`. */
void sb_explain_sweep(SbPool *pool, const SbVariantResult *variant, const SbDifference *difference,
                      SbDirection direction, SbFinding *finding);
