/* Tensor maps in simulated memory. */
#pragma once

#include "sim/device/access.h"

/* Reads the one at that generic address, for the copy that makes `access`. False after a fault. */
bool sb_tensor_map_read(SbSpanAccess access, uint64_t address, SbTensorMap *map, uint64_t *base);
/* tensormap.replace */
void sb_tensor_map_update(SbWarp *warp, const SbOp *op, unsigned lane);
