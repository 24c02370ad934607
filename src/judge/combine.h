/* Puts together what different kinds of evidence found in one variant. */
#pragma once

#include "model/result.h"

/* Adds the findings and notes of `other`, a checker that names lines, to `variant`. A finding of `variant` that says
 * the same less exactly gives way, and its evidence is credited to the better one. */
void sb_combine(SbPool *pool, SbVariantResult *variant, const SbVariantResult *other);
