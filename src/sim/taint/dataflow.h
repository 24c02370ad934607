/* Finds the elements of a cell's floating-point inputs that its outputs can depend on. */
#pragma once

#include "sim/device/device.h"

SbChecker sb_dataflow_checker(SbSimDevice *device, size_t slot);
/* Before the first launch. The buffers hold fewer than 2^31 elements in all. */
void sb_dataflow_watch(SbChecker dataflow, SbRegion *const *buffers, size_t count);
/* After the last: by buffer, a flag for each element, or NULL for one that is no such input. It lives in `pool`. */
const bool **sb_dataflow_inputs_used(SbPool *pool, SbChecker dataflow, SbRegion *const *buffers, size_t count);
