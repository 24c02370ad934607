/* Figures that sum up a result, for any report. */
#pragma once

#include "model/result.h"

/* The largest errors over a set of comparisons. */
typedef struct {
    bool compared;
    bool unmeasurable; /* a NaN or an infinity met something else */
    bool zero_want;    /* so no relative tolerance would do */
    bool partial;      /* only a sample was compared, or nothing, so the errors may be larger */
    double absolute, relative, ulp;
} SbExtremes;

typedef enum { SB_AGAINST_EACH_OTHER = 1, SB_AGAINST_REFERENCE = 2 } SbAgainst;

/* `against` is a set of SbAgainst. `output` names one output, or is NULL for all. */
SbExtremes sb_extremes(const SbVariantResult *variant, const char *output, unsigned against);

/* The fastest cell's kernel time; 0 if none was timed. */
double sb_best_seconds(const SbVariantResult *variant);
/* The fastest variant of the same experiment that has its outputs, and the same bits in every run; or NULL. */
const SbVariantResult *sb_deterministic_variant(const SbResult *result, const SbVariantResult *variant);

/* The variants of one experiment. */
typedef struct {
    const SbVariantResult *first, *end;
    double fastest; /* the least sb_best_seconds; 0 if none was timed */
} SbGroup;

/* Start with a zeroed group. Returns false after the last. */
bool sb_next_group(const SbResult *result, SbGroup *group);
/* A variant that could not be run, and has a waiver for that, fails nothing; but no report calls it passed. */
typedef enum { SB_STATUS_FAILED, SB_STATUS_SKIPPED, SB_STATUS_PASSED, SB_STATUS_COUNT } SbTestStatus;

SbTestStatus sb_test_status(SbVerdict verdict, bool passed);
size_t sb_status_count(const SbResult *result, SbTestStatus status);
/* For a variant that fails: the first night of its present failure, if that is before its latest night on every device
 * where it fails. NULL if the failure is new, or there is no history. */
const SbNight *sb_failing_since(const SbVariantResult *variant);
bool sb_has_history(const SbResult *result);
/* Whether it holds the kernels of programs, traced or checked, and nothing else. */
bool sb_is_of_programs(const SbResult *result);
/* Whether all of them were checked. */
bool sb_is_check(const SbResult *result);

/* Whether a table shows the effect of sb_axes[axis] for this variant. */
bool sb_shows_axis(const SbVariantResult *variant, size_t axis);

/* One output in one series of runs. */
typedef struct {
    const SbCellResult *cell;
    const SbSeries *series;
    const SbOutputResult *output;
} SbOutputPlace;

/* Where an output varied most; zeros if there is nothing to say of it. */
SbOutputPlace sb_worst_place(const SbVariantResult *variant, const char *name);
