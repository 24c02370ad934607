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
    SbProxy proxy;
    SbChannelKind channel;
    bool fenced;            /* a write that followed a fence */
    bool is_unsynchronised; /* see missing_fence.h */
    SbFinding *stale_read;
} SbAccessSite;

typedef struct {
    SbSimDevice *device;
    size_t slot;
    SbHappensBefore *relation;
    GArray *sites;                      /* since the device last synchronised */
    GPtrArray *grids;                   /* their SbGridRaces, likewise */
    struct SbRacingReads *racing_reads; /* may be NULL */
    GHashTable *reported;               /* two sites and a conflict, to the index of its finding */
    GHashTable *within_warp;            /* the findings, by index, for which a __syncwarp() has been advised */
} SbRaces;

/* In a grid's `shadows`. The two tables are gone once it has ended. */
typedef struct {
    SbHbGrid *order;
    GHashTable *site_numbers; /* by operation, call and kind */
    uint32_t *usual_sites;    /* by operation, the number that it had last time */
    uint32_t first_site;
    bool may_lack_fences;       /* see missing_fence.h */
    const SbPlace *block_fence; /* some fence at block scope; for advice */
} SbGridRaces;

/* In a block's `shadows`. A warp's has its SbHbWarp. */
typedef struct {
    SbHbBlock *order;
    GTree *visitors;          /* see lifetime.h */
    const SbPlace *last_flag; /* where it last tested a flag in global memory; for advice */
    SbStamp flag_read;        /* that access */
    uint64_t last_flag_address;
    const SbPlace *last_signal;  /* where it last learnt of others, in any memory */
    const SbPlace *last_release; /* where one of its threads last set a flag after a fence; for advice */
    uint32_t releaser;
} SbBlockRaces;

typedef struct {
    SbRaces *races;
    const SbAccess *access;
    SbHbQuery query;
    unsigned lane;
    SbStamp stamp;
    SbShadowPage *page;
    size_t cell;         /* in the page */
    uint64_t span_start; /* the offset of the span that the cell is part of */
} SbRaceCheck;

static inline SbGridRaces *sb_grid_races(const SbRaceCheck *check)
{
    return check->access->warp->grid->shadows[check->races->slot];
}

static inline SbBlockRaces *sb_block_races(const SbRaceCheck *check)
{
    return check->access->warp->block->shadows[check->races->slot];
}

/* The offset, in its region, of the cell that is being checked. */
static inline uint64_t sb_checked_offset(const SbRaceCheck *check)
{
    uint64_t offset = check->access->offsets[check->lane];
    return offset - offset % SB_PAGE_SIZE + (check->cell << check->page->shift);
}

static inline SbFlag sb_flag_at(const SbRaceCheck *check, unsigned lane, uint32_t within)
{
    const SbRegion *region = check->access->region;
    uint64_t offset = check->access->offsets[lane] + within;
    if (!region->block)
        return (SbFlag){region->address + offset, SB_SCOPE_DEVICE};
    return (SbFlag){sb_cluster_address(region, offset), check->query.is_private ? SB_SCOPE_BLOCK : SB_SCOPE_CLUSTER};
}

static inline SbAccessSite *sb_stamp_site(const SbRaces *races, SbStamp stamp)
{
    return &g_array_index(races->sites, SbAccessSite, stamp.site);
}

/* The narrowest scope that includes both the stamp's thread and the one that is being checked. */
static inline SbMemoryScope sb_common_scope(const SbRaceCheck *check, SbStamp stamp)
{
    return check->query.is_private ? SB_SCOPE_BLOCK : sb_hb_common_scope(check->query.block, stamp);
}

static inline bool sb_in_same_warp(const SbRaceCheck *check, SbStamp stamp)
{
    return stamp.thread / SB_WARP_SIZE == check->access->warp->index && sb_common_scope(check, stamp) == SB_SCOPE_BLOCK;
}

static inline bool sb_in_same_channel(const SbRaceCheck *check, SbStamp stamp)
{
    return check->stamp.agent == SB_AGENT_CHANNEL &&
           sb_hb_owner(check->query.relation, stamp) == sb_hb_owner(check->query.relation, check->stamp);
}

static inline bool sb_site_writes(const SbAccessSite *site)
{
    return site->kind != SB_ACCESS_READ;
}

SB_INLINE bool sb_is_ordered(const SbRaceCheck *check, SbStamp stamp)
{
    return sb_happens_before(&check->query, check->stamp.thread, stamp);
}

/* Whether an arrival at block scope has told another block that the stamp's access is over. */
static inline bool sb_is_finished(const SbRaceCheck *check, SbStamp stamp)
{
    return sb_hb_view_covers(check->query.warp, check->lane, SB_FINISHED, stamp);
}

/* The narrowest fence that would order the stamp before the access; SB_SCOPE_COUNT if none would. */
static inline SbMemoryScope sb_missing_acquire(const SbRaceCheck *check, SbStamp stamp)
{
    SbMemoryScope scope = 0;
    while (scope < SB_SCOPE_COUNT && !sb_hb_view_covers(check->query.warp, check->lane, SB_ACQUIRABLE + scope, stamp))
        scope++;
    return scope;
}
