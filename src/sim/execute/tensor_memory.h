/* Blackwell's tensor memory: allocation, and moves between it and registers. All the lanes of the warp are at the
 * operation. */
#pragma once

#include "sim/device/access.h"

void sb_tensor_allocate(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_tensor_free(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_tensor_relinquish(SbBlock *block);
void sb_tensor_move(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_tensor_wait(SbWarp *warp, const SbOp *op, SbLanes lanes);
/* When a block's last thread, that lane, exits. */
void sb_tensor_check_freed(const SbWarp *warp, unsigned lane);

/* Finds the cells from the index `first` on. False, after a fault, unless they are allocated. */
bool sb_tensor_cells(const SbSpanAccess *access, SbBlock *block, uint32_t first, uint32_t count, SbSpan *span);
