/* wgmma and setmaxnreg. Each warp computes its own rows of a product, at once; when the result may be used is the
 * checkers' concern. All the lanes of the warp are at the operation. */
#pragma once

#include "sim/device/grid.h"

void sb_wgmma(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_wgmma_commit(SbWarp *warp);
void sb_wgmma_wait(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_set_register_count(SbWarp *warp, const SbOp *op, SbLanes lanes);
