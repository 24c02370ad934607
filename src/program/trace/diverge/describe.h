/* Says what the comparison of two processes found. */
#pragma once

#include "program/trace/diverge/agreement.h"
#include "program/trace/diverge/blame.h"
#include "program/trace/diverge/downloads.h"

typedef struct {
    SbPairing pairing;
    const SbBlame *blames;
    SbExtrasEffect extras;
    /* The first divergence, if any, is one of these; what it is not is SB_NO_EVENT. */
    uint32_t difference;   /* the first log's event at which they wrote differently */
    uint32_t unmatched[2]; /* a launch without a partner, and what stands in its place */
    uint64_t agreed;       /* launches before it */
} SbProcessDiff;

/* The first log's event of the first divergence, or SB_NO_EVENT. */
uint32_t sb_divergence_event(const SbProcessDiff *diff);
bool sb_diverges(const SbProcessDiff *diff);
/* Whether no launch is even in doubt. */
bool sb_all_same(const SbProcessDiff *diff);
SbAgreement sb_process_diff_describe(SbPool *pool, GString *text, const SbProcessDiff *diff);
