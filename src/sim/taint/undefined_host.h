/* What the host's copies and fills do to undefined bits. */
#pragma once

#include "sim/taint/undefined_state.h"

void sb_undefined_define(SbChecker undefined, SbRegion *region, uint64_t offset, uint64_t size);
bool sb_undefined_any(SbChecker undefined, SbRegion *region, uint64_t offset, uint64_t size);
/* All of it is unwritten again. */
void sb_undefined_reset(SbChecker undefined, SbRegion *region);
void sb_undefined_copy(SbChecker undefined, SbRegion *to, uint64_t to_offset, SbRegion *from, uint64_t from_offset,
                       uint64_t size);
/* The same for the copy on that line of an experiment, which counts as the first read of bytes that were never written.
 */
void sb_undefined_copy_at(SbChecker undefined, SbRegion *to, uint64_t to_offset, SbRegion *from, uint64_t from_offset,
                          uint64_t size, SbLocation at);
/* Visits the first byte of each stretch of undefined bytes with one origin. `read` is where a kernel came by them, and
 * is NULL if nothing has written them. */
void sb_undefined_each(SbChecker undefined, SbRegion *region, uint64_t offset, uint64_t size,
                       void (*visit)(const SbFirstRead *read, const SbRegion *region, uint64_t offset, void *context),
                       void *context);
