/* PTX ISA, "griddepcontrol": programmatic dependent launches. */
#pragma once

#include "sim/device/grid.h"

/* The block lets its grid's dependent start, as it also does by exiting. */
void sb_trigger_dependent(SbBlock *block);
void sb_await_prerequisite(SbWarp *warp, const SbOp *op, SbLanes lanes);
