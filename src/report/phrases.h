/* The words that the reports share. Text lives in `pool`, and may hold the user's own, which is not yet escaped. */
#pragma once

#include "report/summary.h"

/* A word or two on whether it is a "bug", "legal" ordering or rounding, or neither. */
const char *sb_cause_nature(const SbVariantResult *variant, SbCause cause);
/* The same, or "note" or "waived". */
const char *sb_finding_nature(const SbVariantResult *variant, const SbFinding *finding);
/* Its cause, unless that would pass a harmless note off as a defect. */
const char *sb_finding_name(const SbFinding *finding);
/* "simulator, seen 12 times"; NULL if the result does not say. */
const char *sb_evidence_text(SbPool *pool, const SbFinding *finding);

/* "sum/atomic". */
const char *sb_variant_text(SbPool *pool, const SbVariantResult *variant);
/* "data-race (bug)", for the verdict's own cause. If it has none, "", or a warning that no output was written. */
const char *sb_cause_text(SbPool *pool, const SbVariantResult *variant);
/* "; breaks contract tolerance", or "". */
const char *sb_broken_contracts_text(SbPool *pool, const SbVariantResult *variant);
/* "racy: data-race (bug); breaks contract tolerance". */
const char *sb_verdict_text(SbPool *pool, const SbVariantResult *variant);
/* Advice to use a deterministic variant, and its cost; NULL if there is none to give. */
const char *sb_alternative_text(SbPool *pool, const SbResult *result, const SbVariantResult *variant);
/* "2026-03-01T02:00:00Z on NVIDIA H100: ...", with all that changed in that night. */
const char *sb_change_text(SbPool *pool, const SbNight *night);
/* "On NVIDIA H100 (driver 580.65) and the simulator", then the shard and the required devices, if there are any. */
const char *sb_ran_on_text(SbPool *pool, const SbResult *result);
/* "17 of 19 variants passed". */
const char *sb_totals_text(SbPool *pool, const SbResult *result);

extern const char *const sb_effect_words[SB_EFFECT_COUNT];
extern const char *const sb_status_words[SB_STATUS_COUNT];

/* "total, block 64 on sm_90: 93 distinct results, the commonest in 2 of 100 runs". */
const char *sb_place_text(SbPool *pool, const SbVariantResult *variant, SbOutputPlace place);
/* "3 of 100 values differ, ..." for errors that have a worst element. */
const char *sb_errors_text(SbPool *pool, const SbOutputResult *output, const SbErrors *errors);
/* "1 NaN, 0 infinite, 2 in the sign of zero"; NULL if none of them differ. */
const char *sb_special_errors_text(SbPool *pool, const SbErrors *errors);
/* "x holds 1 NaN, 0 infinite, 2 negative zero". */
const char *sb_special_values_text(SbPool *pool, const SbOutputResult *output);
/* "3 of 100 elements vary (3%), from [0] to [7]", for an output that has `varying`. */
const char *sb_varying_text(SbPool *pool, const SbOutputResult *output);
/* The tolerance, where it came from, and the smallest that would pass. */
const char *sb_tolerance_text(SbPool *pool, const SbVariantResult *variant, const SbUsedTolerance *used,
                              SbOutputPlace shown);

/* The largest absolute error. */
const char *sb_error_text(SbPool *pool, SbExtremes extremes);
const char *sb_seconds_text(SbPool *pool, double seconds);
/* "2.5x"; "" if it is about the fastest, or was not timed. */
const char *sb_slowdown_text(SbPool *pool, double seconds, double fastest);

/* For a traced kernel: "3 of 1200"; and that with its library and atomics. */
const char *sb_launches_text(SbPool *pool, const SbKernelFacts *kernel);
const char *sb_traced_text(SbPool *pool, const SbKernelFacts *kernel);
/* For a checked one: "1200 launches checked, 3 repeated under other schedules". */
const char *sb_checked_text(SbPool *pool, const SbKernelFacts *kernel);
/* What the table's words mean; may be "". */
const char *sb_legend(const SbResult *result);
