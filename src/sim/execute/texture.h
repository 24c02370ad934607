/* Textures and surfaces, over the global memory that they are bound to. */
#pragma once

#include "sim/device/grid.h"

void sb_texture(SbWarp *warp, const SbOp *op, unsigned lane);
