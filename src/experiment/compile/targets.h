/* Code that came compiled has its targets already, so `archs` can only choose among them. */
#pragma once

#include "experiment/compile/unit.h"

/* Gives each cell the image for its architecture, or skips it. A block with no such cell runs once, on the newest
 * image that the device takes, and is labelled with that target. Machine code on the simulator is a failure. */
bool sb_targets_assign(SbPool *pool, const SbUnit *unit, const SbDevice *device, SbJob *job, GError **error);
