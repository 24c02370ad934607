/* A block's barriers. Threads arrive one by one, but as on hardware a barrier counts whole warps. */
#pragma once

#include "sim/device/grid.h"

void sb_barrier_arrive(SbWarp *warp, const SbOp *op, SbLanes lanes);
/* Threads that have exited count as arrived. */
void sb_barrier_after_exit(SbWarp *warp);
