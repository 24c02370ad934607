/* Makes one result of shards, devices and nights, and judges it again. */
#pragma once

#include "model/result.h"

/* A problem that holds of a result as a whole, so that a merge does not hand it on. */
#define SB_NOTHING_RAN "every variant is unsupported and waived, so nothing was checked"

/* A variant's latest result on each device stands, and the earlier ones become its history. Those of different devices
 * are pooled, if they come from the same backend, sources, inputs and seed. A missing shard, or results that cannot be
 * pooled, are among the problems. The result lives in `pool`, and borrows from `results`. */
SbResult sb_merge(SbPool *pool, const SbResult *const *results, size_t count);

/* Adds `names` (up to a NULL; may be NULL) to the required devices, and a problem for each that some variant did not
 * run on. A name matches whole words of a device's, in any letter case: "h100" matches "NVIDIA H100 80GB HBM3". */
void sb_require_devices(SbPool *pool, SbResult *result, const char *const *names);
