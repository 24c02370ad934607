/* The loads and stores of matrix fragments: wmma.load, wmma.store, ldmatrix and stmatrix. */
#pragma once

#include "sim/device/grid.h"

void sb_matrix_access(SbWarp *warp, const SbOp *op, SbLanes lanes);
