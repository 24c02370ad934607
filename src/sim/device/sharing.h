/* Lets the devices of several slices, each on a host thread of its own, use the global memory of one device.
 *
 * A slice sees a region through a view, which has the region's bytes but shadows of its own. It claims bytes before it
 * touches them, and is stopped if another slice has touched them too and either writes. So no slice ever sees what
 * another has done, in whatever order they run. Regions that are only read need no claims; which those are is learnt by
 * trying. */
#pragma once

#include "sim/device/device.h"

typedef struct SbSharing SbSharing;

/* Until this is freed, `whole` may be used only under the lock. */
SbSharing *sb_sharing_new(SbSimDevice *whole);
void sb_sharing_free(SbSharing *sharing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbSharing, sb_sharing_free)
void sb_sharing_lock(SbSharing *sharing);
void sb_sharing_unlock(SbSharing *sharing);

/* The view that holds the address, for a device that has `sharing`. NULL if there is none. */
SbRegion *sb_view_at(SbSimDevice *slice, uint64_t address, bool writes);
/* For a view. False, with the slice's run ended, if it may not touch those bytes. The run's `exhaustion` is
 * sb_read_only_assumption if that could be different after sb_sharing_undo. */
bool sb_claim(SbRegion *view, uint64_t offset, uint64_t size, bool writes);

/* While no slice runs: puts back what the slices have written, and forgets their claims. */
void sb_sharing_undo(SbSharing *sharing);
