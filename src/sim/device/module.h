/* An image as a device has loaded it, with its own copy of the variables. */
#pragma once

#include "sim/decode/kernel.h"
#include "sim/device/memory.h"

typedef struct {
    const SbImage *image;
    SbRegion **variables; /* by index; NULL for those that are not sb_is_module_variable */
} SbModule;

/* Allocates and initialises the variables. The module lives as long as the memory, and borrows `image`. */
SbModule *sb_module_load(SbGlobalMemory *memory, const SbImage *image);
