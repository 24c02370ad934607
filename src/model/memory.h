/* Copies and compares outputs where they lie, so that they need not come back from a device. */
#pragma once

#include "model/backend.h"
#include "model/tally.h"

/* `state` is the backend's. */
typedef struct SbMemory {
    /* Zeroed, aligned to 16 bytes and padded to a multiple of them. */
    bool (*allocate)(void *state, uint64_t size, SbAddress *address, GError **error);
    void (*release)(void *state, SbAddress address);
    bool (*copy)(void *state, SbAddress to, SbAddress from, uint64_t size, GError **error);
    bool (*upload)(void *state, SbAddress to, const void *from, uint64_t size, GError **error);
    bool (*download)(void *state, void *to, SbAddress from, uint64_t size, GError **error);
    bool (*compare)(void *state, const SbComparison *comparison, GError **error);
} SbMemory;
