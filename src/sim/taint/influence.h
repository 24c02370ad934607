/* Finds which atomics explain why outputs vary. Each atomic whose result depends on who came first gives that result a
 * label, which follows it through registers, memory, addresses and branches. An atomic is blamed only if threads
 * contended for it and its label reached an output element that really changed. */
#pragma once

#include "sim/device/checker.h"

/* For sb_device_attach. */
SbChecker sb_influence_checker(SbSimDevice *device, size_t slot);
/* For a copy by the host, or with a NULL `from` a fill. */
void sb_influence_copy(SbChecker checker, SbRegion *to, uint64_t to_offset, const SbRegion *from, uint64_t from_offset,
                       uint64_t size);
