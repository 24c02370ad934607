/* The race checker's state, and the access that it is checking. */
#pragma once

#include "sim/device/access.h"
#include "sim/race/shadow.h"
#include "sim/race/synchronize.h"

/* What a stamp's `site` stands for. */
typedef struct {
    const SbGrid *grid;
    const SbOp *op;
    const SbPlace *place;
    const SbPlace *call; /* that its function was reached by */
    SbAccessKind kind;
    uint32_t size;
    bool fenced; /* a write that followed a fence */
} SbAccessSite;

typedef struct {
    SbSimDevice *device;
    size_t slot;
    SbHappensBefore *relation;
    GArray *sites;        /* since the device last synchronised */
    GHashTable *reported; /* two sites and a conflict, to one more than the finding's index */
} SbRaces;

/* In a grid's `shadows`, while it is resident. After that only its `order` is there. */
typedef struct {
    SbHbGrid *order;
    GHashTable *site_numbers;   /* by operation, call and kind */
    uint32_t *usual_sites;      /* by operation, the number that it had last time */
    const SbPlace *block_fence; /* some fence at block scope; for advice */
} SbGridRaces;

/* In a block's `shadows`. A warp's has its SbHbWarp. */
typedef struct {
    SbHbBlock *order;
    const SbPlace *last_flag; /* where it last tested a flag in global memory; for advice */
} SbBlockRaces;

typedef struct {
    SbRaces *races;
    const SbAccess *access;
    SbHbQuery query;
    unsigned lane;
    SbStamp stamp;
    SbShadowPage *page;
    size_t cell; /* in the page */
} SbRaceCheck;

static inline const SbAccessSite *sb_stamp_site(const SbRaces *races, SbStamp stamp)
{
    return &g_array_index(races->sites, SbAccessSite, stamp.site);
}

/* The narrowest scope that includes both the stamp's thread and the one that is being checked. */
static inline SbMemoryScope sb_common_scope(const SbRaceCheck *check, SbStamp stamp)
{
    return check->query.is_private ? SB_SCOPE_BLOCK : sb_hb_common_scope(check->query.block, stamp);
}

SB_INLINE bool sb_is_ordered(const SbRaceCheck *check, SbStamp stamp)
{
    return sb_happens_before(&check->query, check->stamp.thread, stamp);
}

/* The narrowest fence that would order the stamp before the access; SB_SCOPE_COUNT if none would. */
static inline SbMemoryScope sb_missing_acquire(const SbRaceCheck *check, SbStamp stamp)
{
    SbMemoryScope scope = 0;
    while (scope < SB_SCOPE_COUNT && !sb_hb_view_covers(check->query.warp, check->lane, SB_ACQUIRABLE + scope, stamp))
        scope++;
    return scope;
}
