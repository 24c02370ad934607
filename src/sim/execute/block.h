/* A block's storage, which serves one block after another. */
#pragma once

#include "sim/device/grid.h"

/* Lives in the grid's arena. NULL if there is no room. */
SbBlock *sb_block_new(SbGrid *grid);
void sb_block_start(SbBlock *block, SbDim id, uint32_t serial);
void sb_block_end(SbBlock *block);
