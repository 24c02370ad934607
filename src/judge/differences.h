/* What the cells of a variant show, axis by axis. */
#pragma once

#include "model/result.h"

/* The strongest effect on one axis, and one place where it shows. */
typedef struct {
    SbEffect effect;
    uint32_t cell, other_cell;
    const SbOutputResult *output;
    const SbErrors *errors; /* NULL if only the digests were compared */
} SbDifference;

typedef struct {
    SbDifference runs;
    SbDifference axes[SB_MOST_AXES]; /* in the order of sb_axes */
    SbDifference reference;          /* untested, same (close enough) or far */
    SbDifference unmeasured; /* a difference between devices of which the fewest elements were compared, if not all */
} SbDifferences;

SbDifferences sb_differences(const SbVariantResult *variant);

/* Whether both have runs, and differ at most in their target and device. */
bool sb_cells_ran_same_work(const SbCellResult *a, const SbCellResult *b);
/* Whether two cells of different devices are compared: both ran the same work, and for the same target unless the
 * devices have none in common. */
bool sb_cells_correspond(const SbVariantResult *variant, const SbCellResult *a, const SbCellResult *b);
