/* Shuffles, votes, __syncwarp() and matrix instructions: the lanes that a mask names wait for each other. Lanes that
 * have exited are not waited for. */
#pragma once

#include "sim/device/grid.h"

void sb_collective_arrive(SbWarp *warp, const SbOp *op, SbLanes lanes);
/* Completes the collectives that lack no lane; if `forced`, the first one whichever lanes it lacks. */
void sb_collective_settle(SbWarp *warp, bool forced);
