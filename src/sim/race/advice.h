/* Says why nothing orders a conflict, and the smallest repair that would. */
#pragma once

#include "sim/race/rules.h"

typedef struct {
    const char *why, *repair;
} SbAdvice;

/* The `repair` that orders only the lanes of one warp. */
extern const char sb_syncwarp_repair[];

/* The texts live as long as the device. */
SbAdvice sb_advise(const SbRaceCheck *check, SbStamp earlier, SbConflict conflict);
/* For an access in such a channel that has not been waited for. */
SbAdvice sb_channel_advice(SbChannelKind channel);
