/* Whether two launches, one of each record, wrote the same. */
#pragma once

#include "program/trace/log.h"

typedef enum {
    SB_LIKENESS_SAME,
    SB_LIKENESS_UNSEEN,  /* what one of them wrote was not digested */
    SB_LIKENESS_UNCLEAR, /* they changed different bytes of memory that held different leftovers */
    SB_LIKENESS_SUSPECT, /* they wrote different values, which leftovers could yet explain */
    SB_LIKENESS_DIFFERENT,
    SB_LIKENESS_COUNT,
} SbLikeness;

/* The same argument in both. A side that lacks it, or did not change it, has NULL. */
typedef struct {
    const SbReach *reaches[2];
    const SbWrite *writes[2];
    SbLikeness likeness;
} SbReachPair;

/* The argument in which they are least alike. */
SbReachPair sb_least_alike(const SbLaunchFrame *const launches[2]);
/* The counterpart of reach `index` of side `side`, and how alike the two are. */
SbReachPair sb_reach_pair(const SbLaunchFrame *const launches[2], int side, uint32_t index);
/* Whether all the memory that the two pointers reach was the same before the launches. */
bool sb_same_before(SbReachPair pair);
