/* Executes a warp. Its lanes are independent threads, but those at one operation run together.
 *
 * The lanes at the lowest operation go first, so they catch up with the others where branches reconverge. Lanes that
 * spin are deferred until the rest have had their turn, so a lock that a lane of the same warp holds is released. */
#pragma once

#include "sim/device/grid.h"

typedef enum { SB_YIELD_PREEMPTED, SB_YIELD_SPINNING, SB_YIELD_BLOCKED } SbYield;

/* Executes at most `budget` operations. */
SbYield sb_warp_run(SbWarp *warp, uint32_t budget);
