/* One run's output, kept in the backend's memory to compare later runs with. Sorted, if its order is free.
 * Counted references; the observer outlives them. */
#pragma once

#include "run/observe/observer.h"

typedef struct {
    const SbObserver *observer;
    SbAddress address;
    uint64_t count;
    SbDigest digest; /* before sorting */
} SbSnapshot;

SbSnapshot *sb_snapshot_take(const SbObserver *observer, uint32_t slot, uint32_t buffer, GError **error);
SbSnapshot *sb_snapshot_upload(const SbObserver *observer, const SbBuffer *buffer, GBytes *data, GError **error);
SbSnapshot *sb_snapshot_ref(SbSnapshot *snapshot);
void sb_snapshot_unref(SbSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbSnapshot, sb_snapshot_unref)
