/* Puts a cell's buffers on a device. */
#pragma once

#include "sim/device/module.h"

/* The regions, by buffer, with their initial contents. A buffer with a `symbol` is that variable of the module.
 * `poisons` has one per buffer; with NULL, buffers without a value are left zero. */
SbRegion **sb_load_buffers(SbGlobalMemory *memory, const SbModule *module, const SbCell *cell, const uint64_t *poisons);
