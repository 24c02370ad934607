/* What the checker of undefined values keeps. */
#pragma once

#include "sim/device/describe.h"
#include "sim/taint/bits.h"

enum { SB_ORIGIN_WORD = 4 };

/* The first origin stands for what skipped work would have written. */
enum { SB_ORIGIN_UNKNOWN = 1 };

/* A byte's undefined bits are `marks ^ base`, so that a fresh shadow costs nothing until it is touched. */
typedef struct {
    uint8_t *marks;
    uint8_t base;
    bool unknown;
    SbTaintOrigin *origins; /* by word; NULL until undefined bits are stored */
} SbUndefinedShadow;

typedef enum {
    SB_FROM_MEMORY,
    SB_FROM_ABSENT_LANE,
    SB_FROM_REGISTER,
    SB_FROM_RACE,
    SB_UNDEFINED_SOURCES
} SbUndefinedSource;

typedef struct {
    SbSite site;
    const char *subject, *element;
    SbUndefinedSource source;
    const SbPlace *last_use; /* the place that was reported last, and its finding */
    size_t finding;
    const SbDecodedKernel *kernel;
    const SbOp *op;
    bool is_settled; /* of a racing read: a block that made it has finished */
} SbFirstRead;

typedef struct {
    SbSimDevice *device;
    size_t slot;
    GArray *reads;         /* by origin */
    GHashTable *origins;   /* by place and source; those of racing reads by operation */
    GHashTable *branches;  /* by operation: its SbPureBranch, once a tainted value has decided it */
    bool follows_races;    /* instead of undefined values */
    const SbOp *used_load; /* the first racing read that reached something */
} SbUndefined;

/* If that is the origin of a racing read, its value has reached something, and the replay is over. */
static inline void sb_note_racing_use(SbUndefined *checker, SbTaintOrigin origin)
{
    if (checker->follows_races && !checker->used_load) {
        checker->used_load = g_array_index(checker->reads, SbFirstRead, origin).op;
        sb_state_abandon(&checker->device->state);
    }
}

/* Whoever reads global memory later is out of sight, so a racing value has reached something once it gets there. A
 * slice cannot pass on where undefined bits came from, so it gives up. */
static inline void sb_note_escape(SbUndefined *checker, const SbRegion *region, SbTaintOrigin origin)
{
    if (region->space == SB_SPACE_GLOBAL)
        sb_note_racing_use(checker, origin);
    if (region->view)
        sb_state_abandon(&checker->device->state);
}

SB_INLINE bool sb_any_undefined(const SbUndefinedShadow *shadow, uint64_t offset, uint64_t size)
{
    if (!shadow)
        return false;
    const uint8_t *marks = shadow->marks + offset, *end = marks + size;
    uint32_t base = shadow->base ? UINT32_MAX : 0, any = 0, word;
    for (size_t i = 0; i < size / sizeof word; i++) {
        memcpy(&word, marks + i * sizeof word, sizeof word);
        any |= word ^ base;
    }
    for (marks = end - size % sizeof word; marks < end; marks++)
        any |= *marks ^ shadow->base;
    return any;
}

static inline SbUndefinedRows *sb_rows_in_use(const SbUndefined *checker, const SbWarp *warp)
{
    SbUndefinedRows *rows = warp->shadows[checker->slot];
    return rows && rows->in_use ? rows : NULL;
}

static inline size_t sb_origins_size(const SbRegion *region)
{
    return (region->size / SB_ORIGIN_WORD + 1) * sizeof(SbTaintOrigin);
}

/* Starts to follow the warp's registers. NULL if there is no room. */
SbUndefinedRows *sb_undefined_rows(SbUndefined *checker, SbWarp *warp);
SbUndefinedShadow *sb_undefined_new_shadow(SbUndefined *checker, SbRegion *region);

/* NULL if all of the region is defined and `needed` is false, or if there is no room. */
SB_INLINE SbUndefinedShadow *sb_undefined_shadow(SbUndefined *checker, SbRegion *region, bool needed)
{
    SbUndefinedShadow *shadow = region->shadows[checker->slot];
    return shadow || (!needed && (!region->starts_undefined || checker->follows_races))
               ? shadow
               : sb_undefined_new_shadow(checker, region);
}

void sb_set_origin(SbUndefined *checker, SbRegion *region, uint64_t offset, uint64_t size, SbTaintOrigin origin);
/* `region` is NULL unless the source is memory. */
SbTaintOrigin sb_new_origin(SbUndefined *checker, SbUndefinedSource source, const SbWarp *warp, unsigned lane,
                            const SbOp *op, const SbRegion *region, uint64_t offset);
/* For bytes of which at least one is undefined. Undefined bits that were stored keep the origin that they had. */
SbTaintOrigin sb_stored_origin(SbUndefined *checker, const SbWarp *warp, unsigned lane, const SbOp *op,
                               const SbRegion *region, uint64_t offset);
