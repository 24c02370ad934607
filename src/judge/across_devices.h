/* Which cells of different devices are compared with each other. */
#pragma once

#include "model/result.h"

typedef struct {
    uint32_t earlier, later;
} SbCellPair;

typedef struct {
    SbCellPair *items; /* by the later cell, then by the earlier */
    size_t count;
} SbCellPairs;

/* Both ran the same work, and for the same target unless their devices have none in common. The list is in `pool`. */
SbCellPairs sb_corresponding_cells(SbPool *pool, const SbVariantResult *variant);
