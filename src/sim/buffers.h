/* Puts a cell's buffers on a device.
 *
 * As many runs are simulated at once as there are cores, so what each needs of its own decides the memory. Large inputs
 * are therefore shared among the runs until one writes them, and have no shadow while they are assumed to be only read.
 */
#pragma once

#include "sim/device/module.h"

/* By buffer, the contents that all the runs can borrow; NULL for those that each makes itself. They live in `pool`. */
const void **sb_shared_contents(SbPool *pool, const SbCell *cell);
/* Whether it is worth assuming, until a run shows otherwise, that the buffer is only read. */
bool sb_is_likely_input(const SbBuffer *buffer);

/* The regions, by buffer, with their initial contents. A buffer with a `symbol` is that variable of the module.
 * `poisons` has one per buffer; with NULL, buffers without a value are left zero. */
SbRegion **sb_load_buffers(SbGlobalMemory *memory, const SbModule *module, const SbCell *cell,
                           const void *const *contents, const uint64_t *poisons);
