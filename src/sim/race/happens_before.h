/* Which accesses happen before which: PTX ISA, "Causality Order". It knows nothing of instructions or of memory;
 * synchronize.h has the events that add to the order.
 *
 * Time is counted in epochs. They are granted in runs to actors: blocks, and their channels of asynchronous
 * accesses. So an epoch alone tells the block, the cluster and the grid of an access. A block takes a new epoch
 * whenever any of its threads synchronises, and barriers of a whole block or warp, by far the commonest order, are then
 * one comparison. Everything else is kept in vector clocks, which have a key for each grid, block, warp, thread and
 * asynchronous agent. */
#pragma once

#include <glib.h>

#include "base/element.h"
#include "model/code.h"
#include "sim/race/view.h"

enum { SB_EPOCHS_PER_GRANT = 16, SB_SITE_BITS = 20 };

/* One access, as shadow memory keeps it. Epoch 0 is before everything. */
typedef union {
    struct {
        uint32_t epoch;
        uint32_t site : SB_SITE_BITS; /* the caller's */
        uint32_t thread : 10;         /* that made or issued it */
        uint32_t agent : 2;           /* SbAgent */
    };
    uint64_t bits; /* for vector code, which cannot work on bit fields */
} SbStamp;

/* An actor's keys in a clock: its threads, their asynchronous copies, its warps, and all of it. A key's time is the
 * first epoch that it does not cover. */
enum {
    SB_KEY_THREADS,
    SB_KEY_COPIES = SB_MOST_THREADS,
    SB_KEY_WARPS = 2 * SB_MOST_THREADS,
    SB_KEY_WHOLE = SB_KEY_WARPS + SB_MOST_THREADS / SB_WARP_SIZE,
    SB_KEY_ISSUED,  /* of a channel: these accesses have been issued, and may not be complete */
    SB_KEY_AWAITED, /* of a grid: some thread has waited for its prerequisite */
    SB_KEY_MBARRIER_INITS = 3 * SB_MOST_THREADS, /* by thread; of its accesses, they cover only mbarrier.init */
    SB_KEYS_PER_ACTOR = 4 * SB_MOST_THREADS,
};

/* What is remembered of an actor for as long as its stamps matter. A grid is an actor without epochs. */
typedef struct {
    uint32_t block, cluster, grid; /* actors; a cluster goes by its first block */
    SbDim block_id;
} SbActor;

typedef struct {
    uint32_t actor, now; /* `now` is 0 until it has been granted epochs */
} SbTimeline;

/* What has been released through one location to one block, cluster or device. The entry of the widest scope that can
 * reach the location stands for it as a whole. */
typedef struct {
    SbPast past;
    SbClock *signalled; /* see sb_hb_signal_write */
    uint64_t sequence;  /* `past` counts only if this is the location's */
    uint64_t releaser;  /* the key of the thread that made the location's latest release operation, plus one */
} SbRelease;

typedef struct {
    uint32_t floor; /* earlier epochs happen before everything that is still to come */
    uint32_t next_epoch;
    bool out_of_epochs; /* its answers are then wrong */
    GArray *owners;     /* the actor of each grant from the floor on */
    GArray *actors;
    GPtrArray *grids;
    GHashTable *released; /* by address: of SbRelease, to the device */
    bool has_released;    /* at any scope */
} SbHappensBefore;

typedef struct {
    SbHappensBefore *relation;
    uint32_t actor, cluster_size;
    SbPast start; /* what happens before its start */
    SbPast end;   /* what its blocks have learnt from other grids; once it has ended, all that precedes a successor */
    GHashTable *clusters; /* those with a resident block, by number */
} SbHbGrid;

/* A barrier of some threads, an mbarrier, or a cluster's barrier. */
typedef struct {
    struct SbHbBlock *owner; /* NULL for a cluster's */
    SbMemoryScope scope;     /* that its arrivals span */
    SbView arriving, completed;
} SbHbBarrier;

typedef struct {
    SbTimeline time;
    GArray *groups; /* the epoch of each, from group 1 on */
} SbHbChannel;

typedef struct {
    uint64_t number;
    uint32_t actor, first; /* of its first block */
    uint32_t blocks_ended;
    GHashTable *released;
    SbHbBarrier barrier;
} SbHbCluster;

/* Who knows that a thread's copies are complete, without a vector clock. */
typedef enum { SB_TO_THREAD, SB_TO_WARP, SB_TO_BLOCK, SB_AUDIENCES } SbAudience;

/* PTX ISA, "Async-group mechanism": a thread waits for its groups in the order of their commits, so the copies that are
 * known to be complete are always those before some epoch. */
typedef struct {
    bool in_use;
    uint32_t complete[SB_AUDIENCES][SB_WARP_SIZE];
    uint32_t signalled[SB_WARP_SIZE]; /* the copies before this epoch also complete on an mbarrier */
    GArray *groups;                   /* of SbCopyGroup: those that some lane has yet to wait for, oldest first */
} SbHbCopies;

typedef struct {
    SbLanes lanes;
    uint32_t end; /* an epoch */
} SbCopyGroup;

typedef struct {
    struct SbHbBlock *block;
    uint32_t index;
    uint32_t synced;  /* the warp's accesses of earlier epochs happen before all that it does now */
    SbLanes has_view; /* the lanes whose own views may hold something */
    SbView views[SB_WARP_SIZE];
    uint32_t fenced_at[SB_SCOPE_COUNT][SB_WARP_SIZE]; /* a lane's own entry in its SB_FENCED; 0 for none */
    SbHbCopies copies;
} SbHbWarp;

typedef struct SbHbBlock {
    SbHappensBefore *relation;
    SbHbGrid *grid;
    SbHbCluster *cluster; /* NULL if it is alone in its cluster */
    SbTimeline time;
    uint32_t first, synced; /* epochs: of its start, and after its latest barrier */
    SbView view;            /* common to its threads */
    SbClock *copies;        /* what SB_TO_BLOCK says, as a clock; NULL if that has yet to be worked out */
    bool has_copies;
    GHashTable *barriers, *channels, *released;
    GHashTable *acquired_maps; /* by address: a clock of the writes that the block's fences on it have followed */
    uint32_t warp_count;
    SbHbWarp warps[];
} SbHbBlock;

SbHappensBefore *sb_hb_new(void);
void sb_hb_free(SbHappensBefore *relation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbHappensBefore, sb_hb_free)
/* Orders all accesses so far before all to come, and frees the grids, which have ended. */
void sb_hb_synchronize(SbHappensBefore *relation);

/* The predecessors have ended. */
SbHbGrid *sb_hb_grid_start(SbHappensBefore *relation, uint32_t cluster_size, SbHbGrid *const *predecessors,
                           size_t count);
/* For a programmatic dependent launch, before its first block starts: it follows what its prerequisite followed. */
void sb_hb_grid_overlap(SbHbGrid *grid, const SbHbGrid *prerequisite);
/* Its blocks have ended, and so has its prerequisite, which may be NULL. */
void sb_hb_grid_end(SbHbGrid *grid, const SbHbGrid *prerequisite);

/* Storage that serves one block after another. */
SbHbBlock *sb_hb_block_new(uint32_t warp_count);
void sb_hb_block_free(SbHbBlock *block);
/* `cluster` numbers the block's cluster within the grid. */
void sb_hb_block_start(SbHbBlock *block, SbHbGrid *grid, SbDim id, uint64_t cluster);
void sb_hb_block_end(SbHbBlock *block);

/* The block's barrier with that key, made when it is first asked for. */
SbHbBarrier *sb_hb_barrier(SbHbBlock *block, uint32_t key);
/* The same for a channel; its `group` is ignored. */
SbHbChannel *sb_hb_channel(SbHbBlock *block, SbChannel channel);
/* The epoch for an access that the block issues now. Those of earlier groups have lower ones. */
uint32_t sb_hb_channel_epoch(SbHbBlock *block, SbChannel channel);
/* Starts a new epoch and returns it, so that all of the actor's accesses so far have a lower one. */
uint32_t sb_hb_tick(SbHappensBefore *relation, SbTimeline *timeline);

/* Whether that part of the lane's view covers the stamp. It does not consider barriers of the whole block or warp. */
bool sb_hb_view_covers(const SbHbWarp *warp, unsigned lane, unsigned part, SbStamp stamp);
/* PTX ISA, "Causality Order": whether an access by the generic proxy happens before the lane's
 * next one through `proxy`, which takes a proxy fence on the way from one to the other. */
bool sb_hb_crosses_proxy(const SbHbWarp *warp, unsigned lane, SbProxy proxy, SbStamp stamp);
/* Whether the block has acquired the tensor map at that address since the stamp's write was released. */
bool sb_hb_acquired_map(const SbHbBlock *block, uint64_t address, SbStamp stamp);
/* Whether the lane's view tells that the stamp's access is over, though it may be neither ordered nor visible. */
bool sb_hb_is_over(const SbHbWarp *warp, unsigned lane, SbStamp stamp);
/* Whether the lane's view tells that the other block has started. */
bool sb_hb_has_started(const SbHbWarp *warp, unsigned lane, const SbHbBlock *other);
/* Whether one key of the stamp's actor covers it, in the first `part_count` parts of the lane's view. */
bool sb_hb_key_covers(const SbHbWarp *warp, unsigned lane, unsigned part_count, unsigned within, SbStamp stamp);

static inline uint64_t sb_hb_key(uint32_t actor, unsigned within)
{
    return (uint64_t)actor * SB_KEYS_PER_ACTOR + within;
}

/* For a stamp that is not below the floor. */
static inline uint32_t sb_hb_owner(const SbHappensBefore *relation, SbStamp stamp)
{
    return g_array_index(relation->owners, uint32_t, (stamp.epoch - relation->floor) / SB_EPOCHS_PER_GRANT);
}

static inline const SbActor *sb_hb_actor(const SbHappensBefore *relation, SbStamp stamp)
{
    return &g_array_index(relation->actors, SbActor, sb_hb_owner(relation, stamp));
}

/* PTX ISA, "Scope": the narrowest one that includes both the stamp's thread and the block. */
static inline SbMemoryScope sb_hb_common_scope(const SbHbBlock *block, SbStamp stamp)
{
    const SbActor *actor = sb_hb_actor(block->relation, stamp);
    if (actor->block == block->time.actor)
        return SB_SCOPE_BLOCK;
    return block->cluster && actor->cluster == block->cluster->actor ? SB_SCOPE_CLUSTER : SB_SCOPE_DEVICE;
}

/* A warp, about to check accesses to one kind of memory. */
typedef struct {
    const SbHappensBefore *relation;
    const SbHbBlock *block;
    const SbHbWarp *warp;
    uint32_t floor;  /* earlier stamps are ordered, or are those of a block that had this shared memory before */
    bool is_private; /* no other block can reach the memory, so no stamp needs to be looked up */
} SbHbQuery;

/* Memory that is `on_chip` serves one block after another, and the blocks of a cluster reach each other's. */
static inline SbHbQuery sb_hb_query(const SbHbWarp *warp, bool on_chip)
{
    const SbHbBlock *block = warp->block;
    uint32_t floor = !on_chip ? block->relation->floor : block->cluster ? block->cluster->first : block->first;
    return (SbHbQuery){block->relation, block, warp, floor, on_chip && !block->cluster};
}

/* For a stamp of the query's own block: whether program order, or barriers of the whole warp or block, order it. */
SB_INLINE bool sb_hb_is_plainly_ordered(const SbHbQuery *query, unsigned thread, SbStamp stamp)
{
    bool same_warp = stamp.thread / SB_WARP_SIZE == thread / SB_WARP_SIZE;
    if (stamp.agent == SB_AGENT_THREAD)
        return stamp.epoch < query->block->synced || stamp.thread == thread ||
               (same_warp && stamp.epoch < query->warp->synced);
    SbAudience audience = stamp.thread == thread ? SB_TO_THREAD : same_warp ? SB_TO_WARP : SB_TO_BLOCK;
    return stamp.agent == SB_AGENT_COPY &&
           stamp.epoch <
               query->block->warps[stamp.thread / SB_WARP_SIZE].copies.complete[audience][stamp.thread % SB_WARP_SIZE];
}

/* Whether the stamp's access happens before whatever the thread does or issues next, proxies aside. */
SB_INLINE bool sb_happens_before(const SbHbQuery *query, unsigned thread, SbStamp stamp)
{
    if (stamp.epoch < query->floor)
        return true;
    if ((query->is_private || sb_hb_owner(query->relation, stamp) == query->block->time.actor) &&
        sb_hb_is_plainly_ordered(query, thread, stamp))
        return true;
    return (query->warp->has_view || !sb_past_is_empty(&query->block->view.parts[SB_KNOWN])) &&
           sb_hb_view_covers(query->warp, thread % SB_WARP_SIZE, SB_KNOWN, stamp);
}

bool sb_hb_views_all_cover(const SbHbWarp *warp, SbStamp stamp);

/* The same for every lane of the query's warp. It may say no where their reasons differ. */
SB_INLINE bool sb_happens_before_warp(const SbHbQuery *query, SbStamp stamp)
{
    if (stamp.epoch < query->floor)
        return true;
    /* A lane that did not make the access knows no more of it, without a view, than any other. */
    unsigned bystander = query->warp->index * SB_WARP_SIZE + (stamp.thread + 1) % SB_WARP_SIZE;
    return ((query->is_private || sb_hb_owner(query->relation, stamp) == query->block->time.actor) &&
            sb_hb_is_plainly_ordered(query, bystander, stamp)) ||
           sb_hb_views_all_cover(query->warp, stamp);
}

/* Drops what the warp's lanes know beyond their block's view. */
void sb_hb_clear_views(SbHbWarp *warp);
