/* Says why nothing orders a conflict, and the smallest repair that would. */
#pragma once

#include "sim/race/rules.h"

typedef struct {
    const char *why, *repair;
} SbAdvice;

/* The texts live as long as the device. */
SbAdvice sb_advise(const SbRaceCheck *check, SbStamp earlier, SbConflict conflict);
