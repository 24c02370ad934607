/* Which unordered conflicts are data races. docs/simulator.md states these rules for users. */
#pragma once

#include "sim/race/check.h"

typedef enum {
    SB_CONFLICT_FINE,
    SB_CONFLICT_RACE,
    SB_CONFLICT_NO_PROXY_FENCE, /* a race too, though the two would be ordered if they used one proxy */
    SB_CONFLICT_NO_MAP_FENCE,   /* the same for the tensormap proxy, */
    SB_CONFLICT_STALE_TEXTURE,  /* and for the texture cache */
    SB_CONFLICT_SAME_VALUE,     /* this and the rest are notes */
    SB_CONFLICT_NO_TCGEN05_FENCE,
    SB_CONFLICT_POLLED_FLAG,
    SB_CONFLICT_UNFENCED_VOLATILE,
    SB_CONFLICT_FIRST_GUESS,
} SbConflict;

static inline bool sb_conflict_is_note(SbConflict conflict)
{
    return conflict >= SB_CONFLICT_SAME_VALUE;
}

/* What it means that `earlier`, from that part of the cell's history, conflicts with the access and is not ordered. */
SbConflict sb_classify_conflict(const SbRaceCheck *check, SbStamp earlier, SbHistory history);
