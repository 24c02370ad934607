/* Tells a deadlock from a long run, by proof: nothing in memory has changed, and every warp that still runs has come
 * back to a state that it was in before. */
#pragma once

#include "sim/execute/interpret.h"

typedef struct {
    uint64_t number;
    uint64_t next, interval; /* in steps */
    uint32_t watched, stuck; /* warps */
    bool open;
} SbDeadlockWatch;

typedef enum {
    SB_WATCH_OPEN,
    SB_WATCH_BUSY,  /* memory stands still, but some thread counts on; it may be waiting for a block yet to start */
    SB_WATCH_STUCK, /* the warps that were seen will never get anywhere */
} SbWatchState;

/* Call it after each of a warp's turns. */
SbWatchState sb_watch_turn(SbDeadlockWatch *watch, SbWarp *warp, SbYield yield);
bool sb_watch_has_seen(const SbDeadlockWatch *watch, const SbWarp *warp);
void sb_watch_close(SbDeadlockWatch *watch, SbSimDevice *device);

/* `warp` spins for ever. `unstarted` blocks have found no room. */
void sb_report_endless_wait(SbWarp *warp, uint64_t unstarted);
/* Every live thread of the block waits at a barrier or for other lanes. Frees some, or ends the run. */
void sb_resolve_blocked_block(SbBlock *block);
