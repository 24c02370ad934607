/* Finds for each launch of one process the launch of the other run that corresponds to it. */
#pragma once

#include <regex.h>

#include "program/trace/diverge/similarity.h"

#define SB_NO_EVENT UINT32_MAX

typedef struct {
    const SbLog *logs[2];
    /* By the first log's events. A launch has its partner's index; launches after `unmatched`, and other events, have
     * none.
     */
    uint32_t *partners;
    uint8_t *similarities;
    uint32_t end; /* the event after the last that has a partner; 0 if none has */
    /* The first launch that has no partner with its kernel and shape, and what stands in its place; either may be
     * SB_NO_EVENT. */
    uint32_t unmatched[2];
    bool ignores; /* some kernels were left out */
} SbPairing;

/* In the order of the logs; or `by_stream`, in that of each stream, since threads may interleave in any order.
 * Kernels that match `ignored`, which may be NULL, are left out. */
SbPairing sb_pair_launches(SbPool *pool, const SbLog *const logs[2], bool by_stream, const regex_t *ignored);

/* NULL if the event is something else, or SB_NO_EVENT. */
const SbLaunchFrame *sb_launch_at(const SbLog *log, uint32_t event);
const SbCopyFrame *sb_copy_at(const SbLog *log, uint32_t event);
/* How alike the first launches of two processes are; more is more alike. */
unsigned sb_process_match_score(const SbLog *const logs[2]);
