/* Follows undefined bits through memory and registers, and reports those that matter. Registers cost nothing until a
 * warp first loads such a bit. */
#pragma once

#include "sim/device/checker.h"

/* For sb_device_attach. */
SbChecker sb_undefined_checker(SbSimDevice *device, size_t slot);
/* After the last launch, for a region whose buffer is an output. */
void sb_undefined_check_output(SbChecker undefined, SbRegion *output);
/* Says that work which was skipped may have written the region. A launch whose course depends on it is abandoned. */
void sb_undefined_forget(SbChecker undefined, SbRegion *region);
