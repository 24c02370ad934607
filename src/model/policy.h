/* What the user demands of a variant. */
#pragma once

#include "model/finding.h"

typedef enum {
    SB_CONTRACT_BITWISE,
    SB_CONTRACT_SAME_ARCHITECTURE,
    SB_CONTRACT_RUN_TO_RUN,
    SB_CONTRACT_TOLERANCE,
    SB_CONTRACT_COUNT,
} SbContract;

extern const char *const sb_contract_names[SB_CONTRACT_COUNT];

typedef struct {
    SbCause cause;
    const char *file; /* matches the end of a site's path, at a slash; NULL for any */
    int line;         /* 0 for any. With a line, it may name a caller in a site's stack too */
    const char *reason;
} SbWaiver;

typedef struct {
    /* All false for `contract: none`, and for `check` without --contract: a defect fails a variant that `is_checked`
     * whatever is required. */
    bool required[SB_CONTRACT_COUNT];
    SbWaiver *waivers;
    size_t waiver_count;
} SbPolicy;
