/* Decides which of a grid's blocks are resident.
 *
 * Blocks start in a shuffled order, but only within windows that a device can hold, since kernels may count on lower
 * blocks starting first. A few dozen are resident, which keeps their registers in the host's cache, until the scheduler
 * asks for more. The blocks of a cluster start and retire together. */
#pragma once

#include "sim/device/grid.h"

/* What the resident blocks of all grids take up. */
typedef struct {
    uint64_t used; /* in the units of `footprint` */
} SbOccupancy;

typedef struct SbAdmission {
    SbOccupancy *occupancy;
    GPtrArray *clusters, *spare_clusters; /* all the storage that it has made, and what of that is free */
    uint64_t *window;
    uint32_t window_size;
    bool last_first;                     /* the grid's last cluster, where the edge cases are, starts first */
    uint32_t resident, wanted, capacity; /* blocks */
    uint64_t footprint;                  /* a block's share of a multiprocessor */
    uint32_t longest_turn;               /* of its warps, in operations */
} SbAdmission;

/* Gives the grid its `admission`, with no block yet. */
void sb_admission_open(SbGrid *grid, SbOccupancy *occupancy);
/* Ends whatever blocks are still resident. */
void sb_admission_close(SbGrid *grid);
/* Starts as many blocks as are wanted and fit. */
void sb_admit_blocks(SbGrid *grid);
/* Wants more of them. False if none can start: the device is full, or all have started. */
bool sb_admit_more(SbGrid *grid);
/* For a cluster whose threads have all exited. */
void sb_retire_cluster(SbCluster *cluster);
/* Takes the next cluster off those that have yet to start, and gives its first block. False if there is none. */
bool sb_cancel_cluster(SbGrid *grid, SbDim *first);

static inline uint64_t sb_blocks_unstarted(const SbGrid *grid)
{
    return grid->block_count - grid->blocks_started;
}
