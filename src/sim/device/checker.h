/* What the device tells its checkers. They keep their state in their own slot of each `shadows`. Of the device they
 * change only the run's state, and a warp's `traced`. */
#pragma once

#include "sim/device/access.h"

/* Bytes that go from memory to memory. `from` is NULL for those that the device makes up. */
typedef struct {
    SbWarp *warp;
    const SbOp *op;
    unsigned lane;
    SbRegion *to, *from;
    uint64_t to_offset, from_offset, size;
    const SbAtomicOp *reduction; /* that combines them with what is there; NULL if they replace it */
} SbTransfer;

/* An operation of a tensor core, which is about to compute from memory that has been checked already. */
typedef struct SbProduct {
    SbWarp *warp;
    const SbOp *op;
    unsigned lane;
    const SbSpan *chunks; /* of shared memory, in the order in which they are gathered into one array */
    size_t chunk_count;
    const SbSpan *cells_read, *cells_written; /* of tensor memory */
    size_t read_count, write_count;
    /* Does to masks of undefined bits what the operation does to values. They are laid out like the gathered array, the
     * warp's rows, and the tensor memory of each block that takes part. */
    void (*flow)(const struct SbProduct *product, const uint8_t *gathered, uint8_t *rows, uint8_t *const *cells);
    SbRegion *tensor_memories[2];
    const void *operands; /* for `flow` */
} SbProduct;

typedef enum {
    SB_SYNC_FENCE,
    SB_SYNC_SPECIAL_FENCE, /* see SbFenceMode */
    SB_SYNC_BLOCK,         /* a barrier of the whole block completes; `warp` is any of it */
    SB_SYNC_WARP,          /* the same for all of a warp */
    SB_SYNC_ARRIVE,        /* lanes arrive at the barrier `key` */
    SB_SYNC_COMPLETE,      /* all have arrived */
    SB_SYNC_WAIT,          /* lanes observe its latest completion */
    SB_SYNC_WAIT_RELAXED,  /* the same, but it takes a fence to order anything */
    SB_SYNC_RESET,         /* the barrier is free for other threads */
    SB_SYNC_COMMIT_COPIES,
    SB_SYNC_AWAIT_COPIES,   /* all but the latest `key` groups */
    SB_SYNC_SIGNAL_COPIES,  /* the lanes' copies so far complete on the mbarrier `key` */
    SB_SYNC_SIGNAL_CHANNEL, /* the same for the accesses in `channel` */
    SB_SYNC_AWAIT_CHANNEL,
    SB_SYNC_AWAIT_GRID, /* the prerequisite has ended */
} SbSyncKind;

/* The key of an mbarrier is its address in the cluster. These lie above all of those. */
enum {
    SB_KEY_NAMED_BARRIERS = 1 << 30,
    SB_KEY_PART_OF_WARP = SB_KEY_NAMED_BARRIERS + SB_BARRIER_IDS,
    SB_KEY_CLUSTER_BARRIER,
};

typedef struct {
    SbSyncKind kind;
    SbWarp *warp;
    const SbOp *op;
    SbLanes lanes;
    uint32_t key;
    SbChannel channel;
} SbSync;

/* Hooks may be NULL. Events are valid only during the call. */
typedef struct SbHooks {
    void (*on_grid_start)(void *state, SbGrid *grid);
    void (*on_grid_end)(void *state, SbGrid *grid);
    /* Every grid so far has ended, happens before all that are to come, and is about to be freed. */
    void (*on_synchronize)(void *state);
    void (*on_block_start)(void *state, SbBlock *block);
    /* The blocks of a cluster all start before any of them runs, and end once all have exited. */
    void (*on_block_end)(void *state, SbBlock *block);
    void (*on_access)(void *state, const SbAccess *access);
    /* These two offer a shortcut in the usual case. A checker that declines, or lacks the hook, sends all of them the
     * long way, so one that has accepted may be told again.
     *
     * In place of an ldmatrix's many small reads: whole rows of shared memory, each given to one of its readers. */
    bool (*on_tile_load)(void *state, const SbAccess *rows);
    /* In place of a transfer for each lane of a cp.async. Both accesses have been told. */
    bool (*on_copies)(void *state, const SbAccess *read, const SbAccess *write);
    void (*on_spans)(void *state, const SbSpanAccess *access);
    void (*on_transfer)(void *state, const SbTransfer *transfer);
    void (*on_product)(void *state, const SbProduct *product);
    /* The lane has entered a function that it was not in already. */
    void (*on_call)(void *state, SbWarp *warp, unsigned lane, const SbRoutine *routine);
    void (*on_sync)(void *state, const SbSync *sync);
    /* Before a traced warp executes, or starts to wait at, an operation. `lanes` are those that its guard lets through.
     */
    void (*on_operation)(void *state, SbWarp *warp, const SbOp *op, SbLanes lanes);
    /* Before a collective's results are set, each from the exchange row of the lanes in `source_lanes[lane]`. A matrix
     * product has no `source_lanes`. Told of a warp that is not traced only if a lane has no source. */
    void (*on_exchange)(void *state, SbWarp *warp, const SbOp *op, SbLanes lanes, const SbLanes *source_lanes);

    /* For execute/slices.h. The checker sees none of a sliced grid's blocks. */
    bool (*forbids_slices)(void *state);
    /* The checker that watches a slice in its place; a zero one if none has to. On any thread. */
    SbChecker (*for_slice)(void *state, SbSimDevice *slice, size_t slot);
    /* Gives a slice's view what is known of the region. Returns a byte for each of the region's that slices change in
     * place, as they do its data; or NULL. Only one checker can have those. */
    uint8_t *(*on_view)(void *state, SbRegion *region, SbRegion *view);
    /* In no fixed order, and before `grid` starts. */
    void (*on_slice_end)(void *state, SbGrid *grid, SbGrid *slice);
    void (*on_slices_undone)(void *state, SbGrid *grid);
} SbHooks;

#define SB_NOTIFY(device, hook, ...)                                                                 \
    do {                                                                                             \
        const SbSimDevice *notifier = (device);                                                      \
        for (size_t slot = 0; slot < notifier->checker_count; slot++)                                \
            if (notifier->checkers[slot].hooks->hook)                                                \
                notifier->checkers[slot].hooks->hook(notifier->checkers[slot].state, ##__VA_ARGS__); \
    } while (0)

/* Whether every checker that has the hook `usual` accepts `shortcut`. */
#define SB_ALL_ACCEPT(device, usual, shortcut, ...)                                                              \
    ({                                                                                                           \
        const SbChecker *asked = (device)->checkers, *end = asked + (device)->checker_count;                     \
        while (asked < end && (!asked->hooks->usual ||                                                           \
                               (asked->hooks->shortcut && asked->hooks->shortcut(asked->state, ##__VA_ARGS__)))) \
            asked++;                                                                                             \
        asked == end;                                                                                            \
    })

static inline void sb_notify_sync(SbSyncKind kind, SbWarp *warp, const SbOp *op, SbLanes lanes, uint32_t key)
{
    SbSync sync = {kind, warp, op, lanes, .key = key};
    SB_NOTIFY(warp->device, on_sync, &sync);
}

static inline void sb_notify_await(SbWarp *warp, const SbOp *op, SbLanes lanes, SbChannel channel)
{
    SbSync sync = {SB_SYNC_AWAIT_CHANNEL, warp, op, lanes, .channel = channel};
    SB_NOTIFY(warp->device, on_sync, &sync);
}
