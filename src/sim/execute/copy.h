/* cp.async. A copy's bytes arrive at once; when they may be used is the checkers' concern. */
#pragma once

#include "sim/device/grid.h"

void sb_copy(SbWarp *warp, const SbOp *op, SbLanes lanes);
