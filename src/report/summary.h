/* Figures and phrases that sum up a record, for any report. Text lives in `pool`. */
#pragma once

#include "model/record.h"

/* The largest errors over a set of comparisons. */
typedef struct {
    bool compared;
    bool unmeasurable; /* a NaN or an infinity met something else */
    bool zero_want;    /* so no relative tolerance would do */
    double absolute, relative, ulp;
} SbExtremes;

typedef enum { SB_AGAINST_EACH_OTHER = 1, SB_AGAINST_REFERENCE = 2 } SbAgainst;

/* `against` is a set of SbAgainst. `output` names one output, or is NULL for all. */
SbExtremes sb_extremes(const SbRecord *record, const char *output, unsigned against);

/* The fastest cell's kernel time; 0 if none was timed. */
double sb_best_seconds(const SbRecord *record);
/* A word or two on whether it is a "bug", "legal" ordering or rounding, or neither. */
const char *sb_cause_nature(const SbRecord *record, SbCause cause);
/* The fastest variant of the same experiment that gives the same bits in every run; or NULL. */
const SbRecord *sb_deterministic_variant(const SbResult *result, const SbRecord *record);

const char *sb_seconds_text(SbPool *pool, double seconds);
const char *sb_tolerance_text(SbPool *pool, SbTolerance tolerance);
/* Each of these alone would pass: "atol 0.032, rtol 3.1e-05 or ulp 512". */
const char *sb_passing_tolerance_text(SbPool *pool, SbExtremes extremes);
