/* Bulk copies and reductions, with and without tensor maps. The bytes arrive at once; when they may be used is the
 * checkers' concern. */
#pragma once

#include "sim/device/grid.h"

void sb_bulk_copy(SbWarp *warp, const SbOp *op, unsigned lane);
void sb_bulk_commit(SbWarp *warp, const SbOp *op, unsigned lane);
void sb_bulk_wait(SbWarp *warp, const SbOp *op, unsigned lane);
void sb_bulk_fill(SbWarp *warp, const SbOp *op, unsigned lane);
