/* The values of the special registers. */
#pragma once

#include "sim/device/grid.h"

/* `special` is one of those in decode/special.h. */
void sb_special_values(int special, const SbWarp *warp, uint32_t *values);
