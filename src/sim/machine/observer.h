/* What the machine tells the detectors. They keep their state in their own slot of each `shadows`. Of the machine they
 * change only its findings, a warp's `traced`, and whether the run can be trusted. */
#pragma once

#include "sim/machine/machine.h"

/* The registers that an access fills or stores. */
typedef struct {
    const SbRow *rows;
    uint8_t count, size; /* elements, and bytes in each */
    bool is_signed;
    bool is_part;     /* the one element is only part of its register, */
    uint8_t position; /* from this byte on */
} SbPayload;

typedef enum {
    SB_ACCESS_READ,
    SB_ACCESS_WRITE,  /* told before memory changes */
    SB_ACCESS_UPDATE, /* an atomic; told afterwards */
    SB_ACCESS_ASYNC,  /* a write that lasts until it is waited for */
} SbAccessKind;

/* What some lanes of one operation do to one region. */
typedef struct {
    SbWarp *warp;
    const SbOp *op;
    SbRegion *region;
    SbAccessKind kind;
    SbLanes lanes;
    uint32_t size; /* a power of two that divides each offset */
    bool is_run;   /* all 32 lanes take part, each just after the one before */
    SbPayload payload;
    const uint8_t *values; /* a write's, `size` bytes for each lane */
    SbLanes wrote;         /* an update's lanes, less those whose comparison failed */
    uint8_t first, stride; /* see sb_update_lane */
    uint32_t mbarrier;     /* that an asynchronous write signals; 0 if its thread waits for it */
    uint64_t offsets[SB_WARP_SIZE];
} SbAccess;

/* The lane that came `turn`-th in an update, if it took part. */
static inline unsigned sb_update_lane(const SbAccess *access, unsigned turn)
{
    return (access->first + turn * access->stride) % SB_WARP_SIZE;
}

/* Bytes that go from memory to memory. `from` is NULL for those that the machine makes up. */
typedef struct {
    SbWarp *warp;
    const SbOp *op;
    unsigned lane;
    SbRegion *to, *from;
    uint64_t to_offset, from_offset, size;
} SbTransfer;

typedef enum {
    SB_SYNC_FENCE,
    SB_SYNC_BLOCK,    /* a barrier of the whole block completes; `warp` is any of it */
    SB_SYNC_WARP,     /* the same for all of a warp */
    SB_SYNC_ARRIVE,   /* lanes arrive at the meeting point `key` */
    SB_SYNC_COMPLETE, /* all have arrived */
    SB_SYNC_DEPART,   /* lanes learn of the latest completion */
    SB_SYNC_GLIMPSE,  /* the same, but it takes a fence to order anything */
    SB_SYNC_RESET,    /* the meeting point is free for others */
    SB_SYNC_COMMIT_COPIES,
    SB_SYNC_AWAIT_COPIES,  /* all but the latest `key` groups */
    SB_SYNC_SIGNAL_COPIES, /* the lanes' copies are done for whoever departs from `key` */
    SB_SYNC_SIGNAL_BULK,   /* the same for the copies that have named `key` as their mbarrier */
} SbSyncKind;

/* A block's meeting points are its barriers, this one, and the shared addresses of its mbarriers. */
enum { SB_KEY_PART_OF_WARP = SB_BARRIER_IDS };

typedef struct {
    SbSyncKind kind;
    SbWarp *warp;
    const SbOp *op;
    SbLanes lanes;
    uint32_t key;
} SbSync;

/* Hooks may be NULL. Events are valid only during the call. */
typedef struct {
    void (*on_launch)(void *state);
    void (*on_block_start)(void *state, SbBlock *block);
    void (*on_block_end)(void *state, SbBlock *block);
    void (*on_access)(void *state, const SbAccess *access);
    void (*on_transfer)(void *state, const SbTransfer *transfer);
    void (*on_sync)(void *state, const SbSync *sync);
    /* Before a traced warp executes, or starts to wait at, an operation. `lanes` are those that its guard lets through.
     */
    void (*on_operation)(void *state, SbWarp *warp, const SbOp *op, SbLanes lanes);
    /* Before a meeting's results are set, each from the exchange row of the lanes in `givers[lane]`. A matrix product
     * has no `givers`. Told of a warp that is not traced only if a lane has no giver. */
    void (*on_exchange)(void *state, SbWarp *warp, const SbOp *op, SbLanes lanes, const SbLanes *givers);
} SbHooks;

typedef struct SbObserver {
    const SbHooks *hooks;
    void *state;
} SbObserver;

#define SB_NOTIFY(machine, hook, ...)                                                                  \
    do {                                                                                               \
        const SbMachine *notifier = (machine);                                                         \
        for (size_t slot = 0; slot < notifier->observer_count; slot++)                                 \
            if (notifier->observers[slot].hooks->hook)                                                 \
                notifier->observers[slot].hooks->hook(notifier->observers[slot].state, ##__VA_ARGS__); \
    } while (0)

static inline void sb_notify_sync(SbSyncKind kind, SbWarp *warp, const SbOp *op, SbLanes lanes, uint32_t key)
{
    SbSync sync = {kind, warp, op, lanes, key};
    SB_NOTIFY(warp->machine, on_sync, &sync);
}

/* Between registers, or their shadows, and `count * size` bytes for each lane. */
void sb_payload_gather(SbPayload payload, const uint8_t *rows, uint8_t *values);
void sb_payload_scatter(SbPayload payload, uint8_t *rows, const uint8_t *values, SbLanes lanes);
/* Between the bytes that the access touches, in its region or a shadow of it, and `size` bytes for each lane. */
void sb_access_read(const SbAccess *access, const uint8_t *memory, uint8_t *values);
void sb_access_write(const SbAccess *access, uint8_t *memory, const uint8_t *values);

typedef struct {
    _Alignas(32) uint8_t bytes[SB_WARP_SIZE * SB_WIDEST_ACCESS];
} SbValues;
