/* What the blocks of a cluster do together: their barrier, and taking over the work of a cluster that has yet to start.
 */
#pragma once

#include "sim/device/grid.h"

void sb_cluster_arrive(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_cluster_wait(SbWarp *warp, const SbOp *op, SbLanes lanes);
/* The barrier does not wait for threads that have exited. */
void sb_cluster_after_exit(SbWarp *warp, SbLanes lanes);
void sb_cluster_cancel(SbWarp *warp, const SbOp *op, unsigned lane);
