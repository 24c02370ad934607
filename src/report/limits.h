/* What the verdicts do not show: the bound behind "same", and everything that was skipped or reduced.
 * Text lives in `pool`. */
#pragma once

#include "model/result.h"

enum { SB_FEW_NAMED = 4 };

/* A sentence for each thing that was not checked, then NULL. One that is not true of all variants ends with the names
 * of up to `most_named` of those that it is true of. */
const char *const *sb_limits(SbPool *pool, const SbResult *result, size_t most_named);
const char *const *sb_variant_limits(SbPool *pool, const SbVariantResult *variant);
/* "3 of 12 lines that access memory or synchronise never ran"; NULL if all ran, or the variant did not finish. */
const char *sb_missed_lines_text(SbPool *pool, const SbVariantResult *variant);
/* "No run wrote to an output, so ..."; NULL unless that is so. */
const char *sb_no_output_text(const SbVariantResult *variant);
/* A sentence for each variant of which it is so, then NULL. */
const char *const *sb_no_output_warnings(SbPool *pool, const SbResult *result);
/* How rare a difference could be and still have been missed; NULL if no variant's runs were the same. */
const char *sb_bound_text(SbPool *pool, const SbResult *result);
/* A sentence for each finding, or group of findings, that a waiver covers, then NULL. */
const char *const *sb_waivers(SbPool *pool, const SbResult *result);
