/* Device printf and assert. */
#pragma once

#include "sim/device/grid.h"

void sb_print(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_fail_assertion(SbWarp *warp, const SbOp *op, SbLanes lanes);
