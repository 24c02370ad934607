/* Which cells of one device are compared with each other: those that differ in one direction alone. It takes linear
 * time, since a sweep makes thousands of cells. */
#pragma once

#include "model/axis.h"

typedef struct {
    const SbAxis *axis;
    const char *param; /* on the swept axis; else NULL */
} SbDirection;

typedef struct {
    SbDirection items[SB_MOST_AXES + SB_MOST_SWEPT];
    size_t count;
} SbDirections;

/* Those within one device, for a matrix with the params of `sweep`, in the order of sb_axes. */
SbDirections sb_directions(SbSweep sweep);
bool sb_differ_in_direction(const SbCoordinates *a, const SbCoordinates *b, SbDirection direction);
/* The same for two cells exactly if they agree on every axis of the kind SB_AXIS_WORK. The caller frees it. */
char *sb_work_key(const SbCoordinates *at);

/* Among the cells that differ from a cell in one direction alone. Each is its own index if none comes before it. */
typedef struct {
    uint32_t first;
    uint32_t partner; /* that it is compared with: along a swept param the one before it, else the first */
} SbAlignment;

/* One for each cell, in `pool`. A cell whose `arch` is NULL takes no part. */
SbAlignment *sb_align_cells(SbPool *pool, const SbCoordinates *cells, size_t count, SbDirection direction);
