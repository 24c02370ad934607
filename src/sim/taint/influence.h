/* Finds which atomics explain why outputs vary. Each atomic whose result depends on who came first gives that result a
 * label, which follows it through registers, memory, addresses and branches. An atomic is blamed only if threads
 * contended for it and its label reached an output element that really changed. */
#pragma once

#include "sim/device/checker.h"

/* For sb_device_attach. */
SbChecker sb_influence_checker(SbSimDevice *device, size_t slot);
