/* tcgen05.mma, cp and shift, which one thread issues. They compute at once; when the result may be used is the
 * checkers' concern. */
#pragma once

#include "sim/device/grid.h"

void sb_tensor_core(SbWarp *warp, const SbOp *op, unsigned lane);
void sb_tensor_commit(SbWarp *warp, const SbOp *op, unsigned lane);
