/* The events that order accesses: fences, flags, barriers, and the completion of asynchronous copies. */
#pragma once

#include "sim/race/happens_before.h"

/* The qualifiers of a fence or of a strong access. */
typedef struct {
    SbMemoryScope scope;
    bool acquires, releases;
} SbOrdering;

void sb_hb_fence(SbHbWarp *warp, SbLanes lanes, SbOrdering ordering);
void sb_hb_proxy_fence(SbHbWarp *warp, SbLanes lanes, SbProxy proxy);
/* Whether a strong write by the lane would complete a release pattern. */
bool sb_hb_has_fenced(const SbHbWarp *warp, unsigned lane);

typedef struct {
    uint64_t address;
    bool is_private; /* to the block */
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
 * arrival or wait orders only what a fence before or after it does. */
void sb_hb_arrive(SbHbWarp *warp, SbLanes lanes, SbHbBarrier *barrier, bool is_relaxed);
void sb_hb_complete(SbHbBarrier *barrier);
void sb_hb_wait(SbHbWarp *warp, SbLanes lanes, const SbHbBarrier *barrier, bool is_relaxed);
/* Forgets the arrivals, so that other threads can use the barrier. */
void sb_hb_reset(SbHbBarrier *barrier);

void sb_hb_commit_copies(SbHbWarp *warp, SbLanes lanes);
/* Waits for all of each lane's committed groups but the latest `pending`. */
void sb_hb_await_copies(SbHbWarp *warp, SbLanes lanes, uint32_t pending);
/* The barrier's next completion covers all of the lanes' copies so far. */
void sb_hb_signal_copies(SbHbWarp *warp, SbLanes lanes, SbHbBarrier *barrier);
/* The same for the bulk copies that have named the barrier. */
void sb_hb_signal_bulk_copies(SbHbBarrier *barrier);
