/* Puts together what different kinds of evidence found in one variant. */
#pragma once

#include "model/result.h"

/* Adds the findings and notes of `other`, a witness that names lines, to `record`. A finding of the record that says
 * the same less exactly gives way, and its evidence is credited to the better one. */
void sb_combine(SbPool *pool, SbVariantResult *record, const SbVariantResult *other);
