/* What the host's copies and fills do to undefined bits. */
#pragma once

#include "sim/taint/undefined_state.h"

void sb_undefined_define(SbChecker undefined, SbRegion *region, uint64_t offset, uint64_t size);
/* All of it is unwritten again. */
void sb_undefined_reset(SbChecker undefined, SbRegion *region);
void sb_undefined_copy(SbChecker undefined, SbRegion *to, uint64_t to_offset, SbRegion *from, uint64_t from_offset,
                       uint64_t size);
/* Visits the first byte of each stretch of undefined bytes with one origin. `read` is where a kernel came by them, and
 * is NULL if nothing has written them. */
void sb_undefined_each(SbChecker undefined, SbRegion *region, uint64_t offset, uint64_t size,
                       void (*visit)(const SbFirstRead *read, const SbRegion *region, uint64_t offset, void *context),
                       void *context);
