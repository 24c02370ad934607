/* How much memory to examine after a pointer. The end of its allocation may be gigabytes away, and examining costs a
 * copy and a comparison. So the first launches of a kernel and shape show how far it writes, and for later ones twice
 * that much is examined. */
#pragma once

#include "model/log.h"

/* Shortens the reach if it should be, and then marks it. `await_writes` returns when the writes of all earlier launches
 * have been passed to sb_write_extent_learn. */
void sb_write_extent_apply(const SbLaunchFrame *launch, SbReach *reach, uint64_t full_size, void (*await_writes)(void));
void sb_write_extent_learn(const SbLaunchFrame *launch, const SbReach *reach, const SbWrite *write);
