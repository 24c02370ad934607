/* Decides which of the labels that influence.h has left on the outputs explain why those vary. */
#pragma once

#include "sim/device/device.h"

/* Adds findings to the device's, for the elements that differ from those of another run. `others` has that run's
 * contents for each of `buffers` that is an output; with NULL, every element counts. */
void sb_blame_atomics(SbChecker influence, SbRegion *const *buffers, size_t count, const void *const *others);
/* For a run that was cut short: blames every floating-point atomic that was contended. */
void sb_blame_contended_sums(SbChecker influence);
