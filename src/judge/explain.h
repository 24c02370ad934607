/* Turns differences into findings, so that every cause of a verdict can be read, and waived. */
#pragma once

#include "judge/differences.h"

/* Replaces the findings that an earlier judgement derived, and drops reasons for a variation that did not occur. */
void sb_explain(SbPool *pool, SbVariantResult *variant, const SbDifferences *differences);
