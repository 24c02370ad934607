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
    SbDifference reference;  /* untested, same (close enough) or far */
    SbDifference unmeasured; /* a difference between devices of which the fewest elements were compared, if not all */
    /* In a trace, rounding is named as a cause only for an output that stays close, whatever the others do. */
    bool rounding_is_close;
} SbDifferences;

SbDifferences sb_differences(const SbRecord *record);

/* Whether two cells of different devices are held against each other: both ran with one block size, and with one
 * architecture unless the devices have none in common. */
bool sb_cells_correspond(const SbRecord *record, const SbCellRecord *a, const SbCellRecord *b);
