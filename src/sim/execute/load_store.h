/* Loads, stores and atomics. */
#pragma once

#include "sim/device/checker.h"

void sb_load(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_store(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_update(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_matrix_access(SbWarp *warp, const SbOp *op, SbLanes lanes);
/* Copies bytes, or zeroes them, and tells the checkers. */
void sb_transfer(const SbTransfer *transfer);
