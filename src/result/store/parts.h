/* Takes results apart, for those who compare or merge them. */
#pragma once

#include "model/result.h"

/* What each device saw, as judged results of one device each, in `pool`. Every output has its own sample. Which device
 * made a finding is not stored, so each part gets them all. */
SbVariantResult *sb_variant_parts(SbPool *pool, const SbVariantResult *variant, size_t *count);
/* A copy whose cells can be changed, with the outputs of their leading series. It shares the rest. */
SbCellResult sb_cell_copy(SbPool *pool, const SbCellResult *cell);

/* Names that identify a variant across results: "sum/atomic". Paths differ from one machine to the next, so the file is
 * added only where one job has two experiments of one name. */
typedef struct SbNames SbNames;
SbNames *sb_names_new(SbPool *pool, const SbResult *const *results, size_t count);
const char *sb_names_get(const SbNames *names, const SbVariantResult *variant);
