/* The values that the swept params have in one cell. */
#pragma once

#include <stdint.h>

#include "base/pool.h"

enum { SB_MOST_SWEPT = 6 };
#define SB_SWEPT_SM_COUNT "sm_count"

typedef struct {
    const char *param;
    double value; /* finite, and exact if it is an integer */
} SbSweptValue;

typedef struct {
    SbSweptValue *items;
    size_t count; /* 0 without a sweep */
} SbSweep;

/* NULL if that param is not swept. */
const SbSweptValue *sb_sweep_find(SbSweep sweep, const char *param);
/* Both ignore the order in which the params are listed. */
bool sb_sweep_same_params(SbSweep a, SbSweep b);
bool sb_sweep_equal(SbSweep a, SbSweep b);
/* The swept number of SMs; 0 if it is not swept. */
uint32_t sb_sweep_sm_count(SbSweep sweep);
/* The shortest text that reads back as `value`. */
const char *sb_swept_value_text(SbPool *pool, double value);
/* "rows=8, sm_count=40"; NULL without a sweep. */
const char *sb_sweep_text(SbPool *pool, SbSweep sweep);
