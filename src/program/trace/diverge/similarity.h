/* Whether two launches, one of each record, wrote the same. */
#pragma once

#include "program/trace/log.h"

typedef enum {
    SB_SIMILARITY_SAME,
    SB_SIMILARITY_UNSEEN,  /* what one of them wrote was not digested */
    SB_SIMILARITY_UNCLEAR, /* they changed different bytes of memory that held different stale data */
    SB_SIMILARITY_SUSPECT, /* they wrote different values, which stale data could yet explain */
    SB_SIMILARITY_DIFFERENT,
    SB_SIMILARITY_COUNT,
} SbSimilarity;

/* The same argument in both. A side that lacks it, or did not change it, has NULL. */
typedef struct {
    const SbReach *reaches[2];
    const SbWrite *writes[2];
    SbSimilarity similarity;
} SbReachPair;

/* The argument in which they are least similar. */
SbReachPair sb_least_similar(const SbLaunchFrame *const launches[2]);
/* The counterpart of reach `index` of side `side`, and how alike the two are. */
SbReachPair sb_reach_pair(const SbLaunchFrame *const launches[2], int side, uint32_t index);
/* Whether all the memory that the two pointers reach was the same before the launches. */
bool sb_same_before(SbReachPair pair);
/* The same of all their pointers, and whether their arguments were the same too. */
bool sb_same_inputs(const SbLaunchFrame *const launches[2]);
/* Of the two writes, the one that ends later. NULL if there is none. */
const SbWrite *sb_longer_write(SbReachPair pair);

typedef enum {
    SB_STALE_NOT_SEEN,
    SB_STALE_AT_END, /* which may lie beyond the array */
    SB_STALE_BETWEEN,
} SbStaleBytes;

/* Whether the words that they wrote are seen to hold bytes that differ, and that neither launch changed. */
SbStaleBytes sb_stale_bytes(SbReachPair pair);
