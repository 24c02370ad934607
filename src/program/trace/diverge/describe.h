/* Says what the comparison of two processes found. */
#pragma once

#include "program/trace/diverge/agreement.h"
#include "program/trace/diverge/pairing.h"

typedef struct {
    SbPairing pairing;
    uint32_t difference; /* the first log's event at which they wrote differently; or SB_NO_EVENT */
    uint64_t agreed;     /* launches before it */
} SbProcessDiff;

bool sb_diverges(const SbProcessDiff *diff);
/* Whether no launch is even in doubt. */
bool sb_all_same(const SbProcessDiff *diff);
SbAgreement sb_process_diff_describe(SbPool *pool, GString *text, const SbProcessDiff *diff);
