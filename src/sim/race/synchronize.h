/* The events that order accesses: fences, flags, barriers, and the completion of asynchronous copies. */
#pragma once

#include "sim/race/happens_before.h"

/* The qualifiers of a fence or of a strong access. */
typedef struct {
    SbMemoryScope scope;
    bool acquires, releases;
    bool only_finishes; /* an arrival that tells what is over, wherever its barrier is: tcgen05.commit */
} SbOrdering;

void sb_hb_fence(SbHbWarp *warp, SbLanes lanes, SbOrdering ordering);
/* Not for SB_PROXY_TENSOR_MAP, to which sb_hb_acquire_map leads. */
void sb_hb_proxy_fence(SbHbWarp *warp, SbLanes lanes, SbProxy proxy);
void sb_hb_acquire_map(SbHbWarp *warp, unsigned lane, uint64_t address);
/* A release fence for the cluster, of the lanes' mbarrier.init alone. */
void sb_hb_fence_mbarrier_inits(SbHbWarp *warp, SbLanes lanes);
/* Whether a strong write by the lane would complete a release pattern. */
bool sb_hb_has_fenced(const SbHbWarp *warp, unsigned lane);

typedef struct {
    uint64_t address;
    SbMemoryScope reach; /* the widest scope whose threads can access it */
} SbFlag;

/* A strong access, which may carry a release to an acquire. An update is the write of an atomic read-modify-write. */
void sb_hb_strong_read(SbHbWarp *warp, unsigned lane, SbFlag flag, SbOrdering ordering);
void sb_hb_strong_write(SbHbWarp *warp, unsigned lane, SbFlag flag, SbOrdering ordering, bool is_update);
/* The same, as if every write were a release and the read an acquire. That order is kept apart, in SB_SIGNALLED, and is
 * what a kernel without fences counts on. */
void sb_hb_signal_write(SbHbWarp *warp, unsigned lane, SbFlag flag);
void sb_hb_signal_read(SbHbWarp *warp, unsigned lane, SbFlag flag);

/* A barrier of all the threads, including those that have exited. */
void sb_hb_sync_block(SbHbBlock *block);
void sb_hb_sync_warp(SbHbWarp *warp);

/* Any thread of the cluster may arrive at a barrier. Only its owner's threads wait at a block's barrier. A relaxed
 * arrival or wait orders only what a fence before or after it does. A release at block scope to another block's barrier
 * does no more by the memory model. But it is how libraries hand back a buffer that they have read, so it tells that
 * the thread's past is over (SB_FINISHED), without making its writes visible. */
void sb_hb_arrive(SbHbWarp *warp, SbLanes lanes, SbHbBarrier *barrier, SbOrdering ordering);
void sb_hb_complete(SbHbBarrier *barrier);
void sb_hb_wait(SbHbWarp *warp, SbLanes lanes, const SbHbBarrier *barrier, bool is_relaxed);
/* Forgets the arrivals, so that other threads can use the barrier. */
void sb_hb_reset(SbHbBarrier *barrier);

void sb_hb_commit_copies(SbHbWarp *warp, SbLanes lanes);
/* Waits for all of each lane's committed groups but the latest `pending`. */
void sb_hb_await_copies(SbHbWarp *warp, SbLanes lanes, uint32_t pending);
/* The barrier's next completion covers all of the lanes' copies so far. */
void sb_hb_signal_copies(SbHbWarp *warp, SbLanes lanes, SbHbBarrier *barrier);
/* The same for the accesses so far in one of the block's channels. */
void sb_hb_signal_channel(SbHbBlock *block, SbChannel channel, SbHbBarrier *barrier);
void sb_hb_await_channel(SbHbWarp *warp, SbLanes lanes, SbChannel channel);
/* Whatever the lane orders after this point follows the issue of the channel's accesses so far. */
void sb_hb_announce_issue(SbHbWarp *warp, unsigned lane, SbChannel channel);

/* The prerequisite has ended. It is NULL if it did so before the relation last synchronised. */
void sb_hb_await_grid(SbHbWarp *warp, SbLanes lanes, const SbHbGrid *prerequisite);
/* In that case: whether the lane follows such a wait, its own or another thread's. */
bool sb_hb_has_awaited_grid(const SbHbWarp *warp, unsigned lane);
