/* Finds for each launch of one process the launch of the other run that corresponds to it. */
#pragma once

#include <regex.h>

#include "program/trace/diverge/alignment.h"
#include "program/trace/diverge/similarity.h"

typedef enum {
    SB_ROLE_NONE, /* it is no launch, or the other record does not go so far */
    SB_ROLE_PAIRED,
    SB_ROLE_IGNORED,
    SB_ROLE_EXTRA, /* the other run has no such launch there */
} SbLaunchRole;

typedef struct {
    const SbLog *logs[2];
    /* By the first log's events. A paired launch has its partner's index, and other events have none. */
    uint32_t *partners;
    uint8_t *similarities;
    uint32_t end; /* the event after the last that has a partner; 0 if none has */
    /* By each log's events. The twin of an ignored launch is the like of it, and that of an extra one the launch that
     * stands in its place; either may be SB_NO_EVENT. */
    uint8_t *roles[2];
    uint32_t *twins[2];
    uint64_t extra_counts[2];
    /* What the runs have at the first place where either has extra launches, and at the first where both have. Any may
     * be SB_NO_EVENT. */
    uint32_t unmatched[2], replaced[2];
    bool ends_apart; /* extra launches follow the last pair */
    bool ignores;    /* some kernels were left out */
} SbPairing;

/* In the order of the logs; or `by_stream`, in that of each stream, since threads may interleave in any order.
 * Only the former goes on past extra launches. Kernels that match `ignored`, which may be NULL, are left out. */
SbPairing sb_pair_launches(SbPool *pool, const SbLog *const logs[2], bool by_stream, const regex_t *ignored);

/* NULL if the event is something else, or SB_NO_EVENT. */
const SbLaunchFrame *sb_launch_at(const SbLog *log, uint32_t event);
const SbCopyFrame *sb_copy_at(const SbLog *log, uint32_t event);
/* How alike the first launches of two processes are; more is more alike. */
unsigned sb_process_match_score(const SbLog *const logs[2]);
