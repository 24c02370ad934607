/* Tests whether an output's errors have grown, in a way that the luck of the runs cannot set off.
 *
 * The elements of one run may all move together, so a run counts as one observation. Errors between runs are all
 * measured from one first run, which may itself be an outlier, so growth by less than a margin does not count. What is
 * left is Fisher's exact test: are more of the new errors above the margin times the old 90th percentile than the old
 * ones were above that percentile? */
#pragma once

#include "model/result.h"

/* The chance of a false flag in one whole comparison, which is shared out among its tests (Bonferroni). */
#define SB_SHIFT_LEVEL 0.01

typedef struct {
    const SbErrors *errors; /* may be NULL */
    bool from_first_run;
    uint64_t runs; /* those that contribute */
} SbErrorSample;

SbErrorSample sb_errors_between_runs(const SbSeries *series, const SbOutputResult *output);
SbErrorSample sb_errors_against_reference(const SbSeries *series, const SbOutputResult *output);

/* The one-sided p-value; 1 if either side has no errors. */
double sb_shift_chance(SbErrorSample older, SbErrorSample newer);
