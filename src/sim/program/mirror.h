/* A copy of a program's device as it was before its latest launch, on which that launch can be made again. */
#pragma once

#include "sim/device/device.h"
#include "sim/device/module.h"

typedef struct SbMirror {
    const SbSimDevice *device; /* each region that the launch wrote has its `original` */
    const SbModule *module;
    const SbRegion *const *buffers; /* the regions that the cell's buffers stand for */
} SbMirror;

/* Gives the empty `copy` every region at its address, with borrowed contents that count as defined. Returns those of
 * the cell's buffers. */
SbRegion **sb_mirror_load(SbSimDevice *copy, const SbMirror *mirror, const SbCell *cell, SbModule **module);
