/* Follows undefined bits through the operations of a warp, and finds where they decide its course. */
#pragma once

#include "sim/device/checker.h"

/* The hooks `on_operation` and `on_exchange`; the state is an SbUndefined. */
void sb_undefined_on_operation(void *state, SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_undefined_on_exchange(void *state, SbWarp *warp, const SbOp *op, SbLanes lanes, const SbLanes *source_lanes);
