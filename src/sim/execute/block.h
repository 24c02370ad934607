/* The storage of a cluster's blocks, which serves one cluster after another. */
#pragma once

#include "sim/device/grid.h"

/* Lives in the grid's arena. NULL if there is no room. */
SbCluster *sb_cluster_new(SbGrid *grid);
/* `first` and `serial` are those of its first block. */
void sb_cluster_start(SbCluster *cluster, SbDim first, uint32_t serial);
void sb_cluster_end(SbCluster *cluster);
