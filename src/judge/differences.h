/* What the cells of a record show, axis by axis. */
#pragma once

#include "model/record.h"

/* The strongest effect on one axis, and one place where it shows. */
typedef struct {
    SbEffect effect;
    uint32_t cell, other_cell;
    const SbOutputRecord *output;
    const SbErrors *errors; /* NULL if only the digests were compared */
} SbDifference;

typedef struct {
    SbDifference axes[SB_AXIS_COUNT];
    SbDifference reference; /* untested, same (close enough) or far */
} SbDifferences;

SbDifferences sb_differences(const SbRecord *record);
