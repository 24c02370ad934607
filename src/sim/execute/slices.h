/* Runs a large grid of independent blocks on every core.
 *
 * The grid is cut into slices of neighbouring clusters. Each runs on a device of its own, with checkers of its own, one
 * cluster after another; device/sharing.h keeps them apart in global memory. That also keeps registers and shadows in
 * the host's cache, and frees the shadows as it goes.
 *
 * It is a guess that the blocks are independent and correct. If two slices conflict, or one reaches an atomic or has
 * anything to report, all that they did is undone, and the grid runs in the usual way, with its blocks interleaved. The
 * slices and their seeds follow from the launch alone, and none sees another's work, so neither that outcome nor any
 * result depends on the number of threads. */
#pragma once

#include "sim/device/grid.h"

/* Tries that with the one grid that has been launched since the device synchronised, before sb_device_run, which then
 * has only to end it. The device must synchronise before the next launch. False if the grid is still to run. */
bool sb_run_in_slices(SbSimDevice *device);
