/* Follows undefined bits through memory and registers, and reports those that matter. Registers cost nothing until a
 * warp first loads such a bit. */
#pragma once

#include "sim/machine/observer.h"

/* It lives in the machine's pool, and keeps its state in the `slot` of each `shadows`. */
SbObserver sb_undefined_detector(SbMachine *machine, size_t slot);
/* After the last launch. */
void sb_undefined_check_outputs(SbObserver observer);
/* Says that work which was skipped may have written the region. A launch whose course depends on it is abandoned. */
void sb_undefined_forget(SbObserver observer, SbRegion *region);
