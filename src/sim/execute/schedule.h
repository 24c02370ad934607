/* Decides, by the seed alone, which warp runs next, among those of every resident grid.
 *
 * A warp that spins is parked and runs only now and then. When all spin, what they wait for may be a block that has not
 * started, so more are admitted, up to what a device holds. */
#pragma once

#include "sim/device/grid.h"

/* Why grids are still resident, on a device whose policy `suspends`. A later run takes them up again. */
typedef enum {
    SB_STALL_NONE,
    SB_STALL_LIKELY, /* their warps have only polled for a long while */
    SB_STALL_PROVED, /* they cannot go on unless memory changes */
} SbStall;

/* Runs the grids that have been launched until all have ended. If the run's status changes first, it ends them where
 * they stand. */
SbStall sb_device_run(SbSimDevice *device);
