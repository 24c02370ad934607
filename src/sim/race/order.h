/* Which accesses happen before which, by the PTX memory model.
 *
 * Time is counted in epochs. A block takes a new one whenever any of its threads synchronises, and an epoch's number
 * tells which block took it. Barriers of a whole block or warp, by far the commonest order, are then one comparison.
 * Everything else (fences, release and acquire, barriers of some threads) is kept in vector clocks. */
#pragma once

#include "sim/machine/observer.h"
#include "sim/race/clock.h"

/* An asynchronous copy is not ordered with its own thread. It goes by a channel, which an mbarrier's waiters learn of.
 */
enum { SB_CHANNEL_NONE = 0, SB_CHANNEL_PENDING = 63, SB_EPOCHS_PER_GRANT = 16 };

/* One access, as shadow memory keeps it. Epoch 0 is before everything. */
typedef union {
    struct {
        uint32_t epoch;
        uint16_t site;
        uint16_t thread : 10, channel : 6;
    };
    uint64_t bits; /* for vector code, which cannot work on bit fields */
} SbStamp;

/* What a thread knows; what it would know after a fence, by scope; and what its fences have made it ready to release.
 */
enum { SB_KNOWN, SB_SEEN, SB_FENCED = SB_SEEN + SB_SCOPE_COUNT, SB_VIEW_PARTS = SB_FENCED + SB_SCOPE_COUNT };

typedef struct {
    SbClock *parts[SB_VIEW_PARTS];
} SbView;

typedef struct {
    uint32_t synced;  /* the warp's accesses of earlier epochs happen before all that it does now */
    SbLanes informed; /* the lanes whose own views may hold something */
    SbView views[SB_WARP_SIZE];
    uint32_t fenced_at[SB_SCOPE_COUNT][SB_WARP_SIZE]; /* a lane's own entry in its SB_FENCED; 0 for none */
    GArray *copies;                                   /* see copies.c */
    uint32_t groups[SB_WARP_SIZE];
} SbWarpOrder;

typedef struct {
    uint32_t first, now, synced; /* epochs */
    SbView view;                 /* common to its threads */
    GHashTable *meetings, *flags;
    uint32_t flag_place; /* where it last read a flag in global memory; 0 if never */
} SbBlockOrder;

typedef struct {
    SbMachine *machine;
    size_t slot;
    uint32_t launch_first, next_epoch;
    GArray *owners; /* the serial of the block that each grant of epochs went to, in this launch */
    GArray *ids;    /* each block's SbDim, by serial */
    unsigned levels;
    GHashTable *flags;          /* what has been released to the whole device, by location */
    bool has_flags;             /* at any scope */
    uint32_t block_fence_place; /* of a fence at block scope in this launch; 0 if none */
} SbOrder;

void sb_order_init(SbOrder *order, SbMachine *machine, size_t slot);
void sb_order_clear(SbOrder *order);
void sb_order_launch(SbOrder *order);
void sb_order_block_start(SbOrder *order, SbBlock *block);
void sb_order_block_end(SbOrder *order, SbBlock *block);
void sb_order_sync(SbOrder *order, const SbSync *sync);
/* A volatile or atomic access of one lane, which may carry a release to an acquire. */
void sb_order_read_flag(SbOrder *order, const SbAccess *access, unsigned lane);
void sb_order_write_flag(SbOrder *order, const SbAccess *access, unsigned lane);

/* Whether that part of the lane's view covers the stamp. It does not consider barriers of its whole block or warp. */
bool sb_order_covers(const SbOrder *order, const SbWarp *warp, unsigned lane, unsigned part, SbStamp stamp);
bool sb_order_has_fenced(const SbOrder *order, const SbWarp *warp, unsigned lane);
unsigned sb_channel_of(uint32_t mbarrier);

static inline SbWarpOrder *sb_warp_order(const SbOrder *order, const SbWarp *warp)
{
    return warp->shadows[order->slot];
}

static inline SbBlockOrder *sb_block_order(const SbOrder *order, const SbBlock *block)
{
    return block->shadows[order->slot];
}

/* For a stamp of this launch. */
static inline uint32_t sb_stamp_block(const SbOrder *order, SbStamp stamp)
{
    return g_array_index(order->owners, uint32_t, (stamp.epoch - order->launch_first) / SB_EPOCHS_PER_GRANT);
}
