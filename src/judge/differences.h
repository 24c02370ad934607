/* What the cells of a variant show, direction by direction. */
#pragma once

#include "model/direction.h"
#include "model/result.h"

/* The strongest effect in one direction, and one place where it shows. */
typedef struct {
    SbEffect effect;
    uint32_t cell, other_cell;
    const SbOutputResult *output;
    const SbErrors *errors; /* NULL if only the digests were compared */
} SbDifference;

typedef struct {
    SbDifference runs;
    SbDirections directions;                          /* those within a device, and then the one across devices */
    SbDifference along[SB_MOST_AXES + SB_MOST_SWEPT]; /* one for each of them */
    SbDifference reference;                           /* untested, same (close enough) or far */
    SbDifference unmeasured; /* a difference between devices of which the fewest elements were compared, if not all */
} SbDifferences;

SbDifferences sb_differences(const SbVariantResult *variant);
/* How two cells compare in the output of that index, by what the later one holds. */
SbDifference sb_difference_between(const SbVariantResult *variant, uint32_t earlier, uint32_t later, size_t output);
