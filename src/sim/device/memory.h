/* Global memory: allocations that come and go, at addresses that are looked up by interval.
 *
 * Addresses fit 47 bits, as on a GPU, so a program may keep a tag above them. Wide gaps keep a stray access from
 * landing in a neighbour, and an address is not used again until all the others have been, so a use after a free is
 * seen. */
#pragma once

#include "model/job.h"
#include "ptx/ptx.h"
#include "sim/device/state.h"

enum { SB_MOST_CHECKERS = 4, SB_RECENT_REGIONS = 32 };

/* An allocation, a block's tensor memory or its copy of a shared variable, a warp's local memory, or a grid's
 * parameters. */
typedef struct {
    const char *name;
    SbSpace space;
    uint64_t address, size; /* in its state space */
    uint8_t *data;
    SbArena *arena;         /* lives as long as the region does; for its data and its shadows */
    const SbBuffer *buffer; /* gives its elements a type; may be NULL */
    struct SbBlock *block;  /* whose shared or tensor memory it is; else NULL */
    bool borrowed;          /* `data` is the caller's, until the first write */
    bool
        assumed_read_only; /* its reads need no shadow; a write exhausts the run, which can then be made without this */
    bool starts_undefined;
    uint64_t heap_share;        /* what it takes of the device heap; 0 unless a kernel allocated it */
    uint8_t *original;          /* see SbRunPolicy's `most_kept`; for g_free */
    bool was_read, was_written; /* since the caller last cleared them */
    struct SbRegionView *view;  /* see sharing.h; NULL unless it is a slice's view of a region */
    void *shadows[SB_MOST_CHECKERS];
} SbRegion;

typedef struct {
    SbRunState *state;
    GPtrArray *regions;                  /* by address */
    GQueue freed;                        /* the latest few, without their contents */
    SbRegion *recent[SB_RECENT_REGIONS]; /* for callers to keep what they have found; freeing clears it */
    uint64_t next_address, allocations;
    uint64_t heap_size, heap_used; /* for malloc in kernels; the size is cudaLimitMallocHeapSize */
} SbGlobalMemory;

void sb_memory_init(SbGlobalMemory *memory, SbRunState *state);
void sb_memory_clear(SbGlobalMemory *memory);

/* Copies `name`. The region is zeroed; or it starts as `borrowed`, which has to outlive it and is never written. If
 * there is no room, the run is exhausted and the region's `data` is NULL. */
SbRegion *sb_memory_allocate(SbGlobalMemory *memory, const char *name, SbSpace space, uint64_t size,
                             const void *borrowed);
/* The same at a given address, where no other region lies. `data` is the caller's, and is written in place unless it
 * `is_borrowed`. */
SbRegion *sb_memory_place(SbGlobalMemory *memory, const char *name, SbSpace space, uint64_t address, uint64_t size,
                          void *data, bool is_borrowed);
void sb_memory_free(SbGlobalMemory *memory, SbRegion *region);

/* The region that holds the address; else the nearest, if it is near enough to have been meant; else NULL. */
SbRegion *sb_memory_find(const SbGlobalMemory *memory, uint64_t address);
/* The region that starts at the address, or NULL. */
SbRegion *sb_memory_region_at(const SbGlobalMemory *memory, uint64_t address);
/* The name of a recently freed region that held the address; NULL if there is none. */
const char *sb_memory_freed_at(const SbGlobalMemory *memory, uint64_t address);

extern const char sb_read_only_assumption[]; /* the `exhaustion` of such a run */

/* False if the run cannot go on: the region was assumed read-only, or there is no room for a copy of borrowed data. */
bool sb_region_prepare_write(SbRegion *region);
