/* What the race detector's files share.
 *
 * Each cell of memory remembers its last write, and a few other accesses. Of its unordered reads it keeps the two that
 * lie farthest apart (in different blocks, else warps, else lanes), so that no writer is ordered after both by a
 * barrier that leaves out the rest. Every stamp is a real access, so forgetting can hide a race but never invent one.
 */
#pragma once

#include "sim/race/order.h"

typedef enum {
    SB_LAST_WRITE,
    SB_UNSEEN_UPDATE, /* an atomic before the last write, which that one did not look at; the farthest from it */
    SB_READS,         /* two */
    SB_FLAG_READS = SB_READS + 2,     /* two atomic or polling reads, since the last write */
    SB_DISPLACED = SB_FLAG_READS + 2, /* the plain or block-scoped write that atomics have overwritten */
    SB_HISTORY,
} SbHistory;

enum { SB_PAGE_SIZE = 2048 };

/* A page's cells are as large as the narrowest access to it, so they are exact to the byte. */
typedef struct {
    bool used;
    unsigned shift;
    SbStamp *stamps[SB_HISTORY]; /* NULL until needed */
} SbShadowPage;

/* What a stamp's `site` stands for. */
typedef struct {
    const SbOp *op;
    uint32_t place;
    SbAccessKind kind;
    bool fenced; /* a write that followed a fence */
} SbAccessSite;

typedef struct {
    SbOrder order;
    GArray *sites;
    GHashTable *site_numbers; /* by operation, place and kind */
    uint16_t *usual_sites;    /* by operation, the number that it had last time */
    GHashTable *reported;     /* two sites and a verdict, to one more than the finding's index */
} SbRaces;

/* The access that is being checked. */
typedef struct {
    SbRaces *races;
    const SbAccess *access;
    const SbWarpOrder *warp;
    const SbBlockOrder *block;
    uint32_t floor; /* earlier epochs belong to an earlier launch, or to a block that had this shared memory before */
    bool is_shared;
    unsigned lane;
    SbStamp stamp;
    SbShadowPage *page;
    size_t cell; /* in the page */
} SbRaceCheck;

static inline const SbAccessSite *sb_stamp_site(const SbRaces *races, SbStamp stamp)
{
    return &g_array_index(races->sites, SbAccessSite, stamp.site);
}

static inline bool sb_in_same_block(const SbRaceCheck *check, SbStamp stamp)
{
    return check->is_shared || sb_stamp_block(&check->races->order, stamp) == check->access->warp->block->serial;
}

/* Whether the stamp's access happens before the one that is being checked. */
SB_INLINE bool sb_is_ordered(const SbRaceCheck *check, SbStamp stamp)
{
    if (stamp.epoch < check->floor)
        return true;
    if (!stamp.channel && sb_in_same_block(check, stamp) &&
        (stamp.epoch < check->block->synced || stamp.thread == check->stamp.thread ||
         (stamp.epoch < check->warp->synced && stamp.thread / SB_WARP_SIZE == check->stamp.thread / SB_WARP_SIZE)))
        return true;
    return (check->warp->informed || check->block->view.parts[SB_KNOWN]) &&
           sb_order_covers(&check->races->order, check->access->warp, check->lane, SB_KNOWN, stamp);
}

/* shadow.c */

/* The page that holds the offset, with cells of at most `size` bytes. NULL if there is no room. */
SbShadowPage *sb_shadow_page(SbRaces *races, SbRegion *region, uint64_t offset, uint32_t size);
/* NULL if there is no room. */
SbStamp *sb_shadow_add_history(SbRaces *races, const SbRegion *region, SbShadowPage *page, SbHistory history);

/* rules.c */

typedef enum {
    SB_CONFLICT_FINE,
    SB_CONFLICT_RACE,
    SB_CONFLICT_SAME_VALUE, /* this and the rest are notes */
    SB_CONFLICT_POLLED_FLAG,
    SB_CONFLICT_UNFENCED_VOLATILE,
    SB_CONFLICT_FIRST_GUESS,
} SbConflict;

/* What it means that `earlier`, from that part of the cell's history, conflicts with the access and is not ordered. */
SbConflict sb_judge_conflict(const SbRaceCheck *check, SbStamp earlier, SbHistory history);

/* report.c */

void sb_report_conflict(const SbRaceCheck *check, SbStamp earlier, SbConflict verdict);

/* copies.c */

void sb_copies_start(SbRaces *races, const SbAccess *access);
void sb_copies_sync(SbRaces *races, const SbSync *sync);
void sb_copies_forget(SbRaces *races, SbBlock *block);
