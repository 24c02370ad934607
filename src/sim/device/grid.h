/* A grid that has been launched, the blocks of it that are resident, and their warps. */
#pragma once

#include "sim/device/device.h"
#include "sim/device/module.h"
#include "sim/device/rows.h"

enum { SB_BARRIER_IDS = 16, SB_WARPGROUP_SIZE = 4 };

/* Iterations of a loop after which the warp's other lanes run, even if it does not look like a wait. */
enum { SB_SPIN_LIMIT = 1 << 16 };

typedef struct SbGrid SbGrid;
typedef struct SbBlock SbBlock;
typedef struct SbCluster SbCluster;

typedef struct {
    uint32_t call; /* the operation */
    const SbRoutine *routine;
    uint32_t stack_top;   /* before the call */
    void *saved_rows;     /* the lane's part of the routine's rows, if it was active already */
    const SbPlace *place; /* of the call, under those before it; NULL if none of them is the user's */
} SbCallFrame;

typedef enum { SB_WARP_IDLE, SB_WARP_RUNNABLE, SB_WARP_PARKED } SbWarpState;

/* See deadlock.c. */
typedef struct {
    uint64_t number, state;
    uint32_t turns;
    bool stuck;
} SbWarpWatch;

/* What a warp keeps for the instructions of sm_90 and later. */
typedef struct {
    SbLanes arrived, owes_wait;         /* at the cluster's barrier: in this phase; since their last wait */
    SbLanes awaited_grid;               /* have executed griddepcontrol.wait */
    SbLanes used_tensor_core;           /* have issued a tcgen05.mma, cp or shift */
    uint32_t bulk_groups[SB_WARP_SIZE]; /* committed so far */
    uint32_t wgmma_groups;
    uint32_t registers; /* of a thread, as setmaxnreg has set them; else 0 */
} SbWarpCounters;

/* Each live lane is active, ready, at a barrier, or at a collective such as a shuffle. */
typedef struct {
    SbSimDevice *device;
    SbGrid *grid;
    SbBlock *block;
    uint8_t *rows;
    uint32_t index;         /* in the block */
    uint32_t pc;            /* of the active lanes; `pcs` has the others' */
    uint32_t reschedule_pc; /* once `pc` gets here, other lanes may be due */
    SbLanes live, active, ready, at_barrier, at_collective;
    SbLanes deferred; /* ready, but spinning: the others go first */
    SbWarpState state;
    uint8_t traced;      /* a bit for each checker that wants to see every operation */
    uint32_t waiting;    /* one more than the operation that has just polled in vain; or 0 */
    int32_t spin_budget; /* how much longer the active lanes may loop while others are ready */
    void *shadows[SB_MOST_CHECKERS];
    uint32_t pcs[SB_WARP_SIZE];
    SbLanes arrived[SB_BARRIER_IDS];
    bool waits_as_one; /* its live lanes have reached a barrier together, so `pc` is still theirs */
    uint32_t counted;  /* a bit per barrier that counts this warp as waiting */
    SbWarpCounters counters;
    SbWarpWatch watch;
    SbRegion local; /* the lanes' stacks, end to end */
    uint32_t stack_tops[SB_WARP_SIZE];
    SbLanes has_called;
    GArray *frames[SB_WARP_SIZE]; /* of SbCallFrame; NULL until the lane has called */
} SbWarp;

typedef struct {
    uint32_t warps, expected; /* `expected` is 0 for the whole block */
    uint32_t not_waiting,
        departed;            /* a bit per warp that arrived without waiting; how many of them have exited since */
    uint32_t threads, votes; /* for a reduction */
    const SbOp *ops[2];      /* the first __syncthreads() that was reached, and a different one */
    uint32_t threads_at[2];
} SbBarrier;

/* Columns are allocated in units of 32. */
typedef struct {
    SbRegion region;
    uint16_t allocated;     /* a bit for each unit */
    uint16_t sizes[16];     /* in columns, by the first unit of each allocation */
    uint32_t largest;       /* columns that the next allocation may take; 0 once the block has given up the right */
    const SbOp *allocation; /* the latest */
} SbTensorMemory;

struct SbBlock {
    SbGrid *grid;
    SbDim id;
    uint32_t serial; /* in the order of this launch's admissions */
    SbCluster *cluster;
    uint32_t rank;
    bool has_triggered; /* it has let the dependent launch start, or has exited */
    const SbOp *exit;   /* the latest that one of its threads took */
    uint32_t exit_thread;
    uint32_t warp_count, live_warps, awake_warps;
    SbWarp *warps;
    SbRegion *shared;              /* one for each of the kernel's variables */
    SbTensorMemory *tensor_memory; /* NULL unless the kernel uses it */
    SbBarrier barriers[SB_BARRIER_IDS];
    uint32_t busy_barriers; /* a bit for each that has arrivals */
    void *shadows[SB_MOST_CHECKERS];
};

/* Blocks that are resident together. Without clusters, each block is one. */
struct SbCluster {
    uint32_t size, live_blocks;
    bool is_resident; /* else the storage is free */
    SbBlock *blocks[SB_LARGEST_CLUSTER];
    uint32_t live_threads, arrived_threads; /* the latter of those that live, at its barrier */
};

typedef enum { SB_GRID_QUEUED, SB_GRID_RESIDENT, SB_GRID_ENDED } SbGridState;

struct SbGrid {
    SbSimDevice *device;
    const SbModule *module;
    const SbDecodedKernel *decoded;
    const SbLaunch *launch;
    const SbCaller *callers; /* the host's frames */
    size_t caller_count;
    SbGridState state;
    uint64_t first_block, block_count; /* all of the launch's, or a slice */
    uint64_t blocks_started, blocks_finished;
    void *shadows[SB_MOST_CHECKERS];
    bool *executed;     /* by operation; only those that do more than compute are marked */
    uint32_t registers; /* of a thread; 0 if not known */

    /* A programmatic dependent launch starts once all the blocks of its prerequisite have triggered it. */
    SbGrid *prerequisite, *dependent;
    uint64_t blocks_triggered;
    bool triggered_after_wait; /* one of them did so only after its own prerequisite had ended */

    /* These are gone once it has ended. */
    SbArena *arena; /* owns its blocks and warps, and whatever checkers attach to them */
    bool *misused;  /* by operation: a finding says so already */
    SbRegion params;
    SbRegion *workspace;   /* the word that grid.sync() counts in, if the launch is cooperative */
    SbGrid **predecessors; /* it starts when they have ended */
    size_t predecessor_count, predecessors_left;
    SbGrid **successors;
    size_t successor_count;
    struct SbAdmission *admission; /* see execute/admission.h */
};

static inline void sb_tell_progress(const SbGrid *grid, uint64_t finished)
{
    SbProgressSink sink = grid->device->policy.progress;
    if (sink.tell)
        sink.tell(sink.context, grid->launch->name, finished, grid->block_count);
}

static inline SbDim sb_dim_at(SbDim shape, uint64_t index)
{
    return (SbDim){index % shape.x, index / shape.x % shape.y, index / shape.x / shape.y};
}

static inline SbDim sb_cluster_shape(const SbLaunch *launch)
{
    return launch->cluster.x ? launch->cluster : (SbDim){1, 1, 1};
}

/* The address by which any block of the cluster reaches that byte of a region of shared memory. */
static inline uint32_t sb_cluster_address(const SbRegion *region, uint64_t offset)
{
    return (region->block->rank << SB_RANK_SHIFT) + region->address + offset;
}

static inline uint32_t sb_warps_per_block(const SbGrid *grid)
{
    return (sb_dim_volume(grid->launch->block) + SB_WARP_SIZE - 1) / SB_WARP_SIZE;
}

static inline uint64_t sb_lane_source(const SbWarp *warp, const SbOp *op, unsigned source, unsigned lane)
{
    return sb_lane_get(warp->rows, op, op->destination_count + source, lane);
}

static inline uint32_t sb_thread_of(const SbWarp *warp, unsigned lane)
{
    return warp->index * SB_WARP_SIZE + lane;
}

static inline uint32_t sb_local_owner(const SbWarp *warp, unsigned lane)
{
    return (warp->block->serial * SB_MOST_THREADS + sb_thread_of(warp, lane)) % (1u << SB_LOCAL_OWNER_BITS);
}

/* The call that the lane's function was reached by; NULL in the kernel itself. */
static inline const SbPlace *sb_calling_place(const SbWarp *warp, unsigned lane)
{
    const GArray *frames = warp->frames[lane];
    return frames && frames->len > 0 ? g_array_index(frames, SbCallFrame, frames->len - 1).place : NULL;
}
