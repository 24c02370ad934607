/* Device malloc and free, which new and delete call too. Each allocation is a region of its own, so it has bounds,
 * starts undefined, and outlives its grid. */
#pragma once

#include "sim/device/grid.h"

void sb_heap_allocate(SbWarp *warp, const SbOp *op, unsigned lane);
void sb_heap_free(SbWarp *warp, const SbOp *op, unsigned lane);
