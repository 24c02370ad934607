/* Calls. A function's parameters, results and local arrays lie in a frame in local memory. */
#pragma once

#include "sim/device/grid.h"

void sb_call(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_return(SbWarp *warp, SbLanes lanes);
void sb_alloca(SbWarp *warp, const SbOp *op, SbLanes lanes);
/* The offset, in the warp's local memory, of a slot in the frame of the lane that executes the call `op`. */
uint64_t sb_argument_offset(const SbWarp *warp, const SbOp *op, unsigned lane, SbSlot slot);
