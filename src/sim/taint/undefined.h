/* Follows undefined bits through memory and registers, and reports those that matter. Registers cost nothing until a
 * warp first loads such a bit. */
#pragma once

#include "sim/device/checker.h"

/* For sb_device_attach. */
SbChecker sb_undefined_checker(SbSimDevice *device, size_t slot);
/* After the last launch, for a region whose buffer is an output, of which the first `count` elements are valid. */
void sb_undefined_check_output(SbChecker undefined, SbRegion *output, uint64_t count);
/* Says that work which was skipped may have written the region. A launch whose course depends on it is abandoned. */
void sb_undefined_forget(SbChecker undefined, SbRegion *region);

/* For sb_device_attach. It reports nothing, and follows only the values that it is told of. */
SbChecker sb_racing_value_checker(SbSimDevice *device, size_t slot);
void sb_undefined_taint_load(SbChecker racing_values, const SbAccess *access, SbLanes lanes);
/* The load whose value reached a store to global memory, an address or a branch, which ended the run; or NULL. */
const SbOp *sb_undefined_used_load(SbChecker racing_values);
/* Whether some block in which that load was tainted ran to its end. */
bool sb_undefined_saw_block_finish(SbChecker racing_values, const SbOp *load);
