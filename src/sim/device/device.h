/* A simulated GPU: the memory and the modules, which outlive a launch, and the grids that have been launched on it. One
 * host thread owns it. execute/launch.h runs it.
 *
 * Memory is sequentially consistent, and every access takes effect at once. What weaker hardware could do to a program
 * is for the checkers to find, by the rules and not by chance. */
#pragma once

#include <stdatomic.h>

#include "sim/decode/place.h"
#include "sim/device/memory.h"

enum { SB_SM_COUNT = 132, SB_THREADS_PER_SM = 2048, SB_BLOCKS_PER_SM = 32 };

/* checker.h has the hooks. */
typedef struct {
    const struct SbHooks *hooks;
    void *state;
} SbChecker;

typedef struct {
    SbTexture texture;
    uint64_t address;
} SbBoundTexture;

typedef struct {
    SbRunPolicy policy;
    SbRunState state;
    SbGlobalMemory memory;
    SbChecker checkers[SB_MOST_CHECKERS];
    size_t checker_count;
    SbPlaces *places; /* those that lie under calls which were not inlined */
    GArray *textures; /* of SbBoundTexture; a handle is an index plus one */
    GPtrArray *grids; /* since the last synchronisation, in the order of their launches */

    /* NULL unless the device runs a slice of another's grid; see execute/slices.h. */
    struct SbSharing *sharing;
    const atomic_bool *is_cancelled;

    /* What the warps and the scheduler tell each other. */
    uint64_t random;
    struct SbSchedule *schedule; /* NULL unless grids are resident */
    GPtrArray *runnable;         /* warps, of any grid */
    bool watching;               /* for a deadlock; any change to memory ends it */
    bool progressed;             /* a write or an exit, since the scheduler last looked */
    bool triggered;              /* a grid may be ready to end, or its dependent to start */
    bool communicated;           /* a volatile or atomic read, since the last watch */
} SbSimDevice;

SbSimDevice *sb_device_new(SbRunPolicy policy);
void sb_device_free(SbSimDevice *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbSimDevice, sb_device_free)

/* Before the first launch. `make` is given the slot of each `shadows` in which the checker may keep its state. */
SbChecker sb_device_attach(SbSimDevice *device, SbChecker (*make)(SbSimDevice *device, size_t slot));

/* Returns the handle that kernels name the texture or surface by. */
uint64_t sb_device_bind_texture(SbSimDevice *device, const SbTexture *texture, uint64_t address);

/* SplitMix64. */
static inline uint64_t sb_mix(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9u;
    value = (value ^ value >> 27) * 0x94d049bb133111ebu;
    return value ^ value >> 31;
}

static inline uint32_t sb_device_draw(SbSimDevice *device, uint32_t bound)
{
    return (sb_mix(device->random += 0x9e3779b97f4a7c15u) >> 32) * bound >> 32;
}
