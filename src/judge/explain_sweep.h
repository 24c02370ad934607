/* What a finding says of a difference along a swept param. */
#pragma once

#include "judge/differences.h"

/* Gives `finding`, whose message tells how the two cells differ, the param and its two values, the other steps at which
 * the bits change, and what changed in the launches. */
void sb_explain_sweep(SbPool *pool, const SbVariantResult *variant, const SbDifference *difference,
                      SbDirection direction, SbFinding *finding);
