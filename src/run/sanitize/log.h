/* Reads what compute-sanitizer wrote. */
#pragma once

#include "model/result.h"

typedef struct {
    /* Unsupported if the log has no summary, disagrees with it, or holds a complaint of the tool's own. Reduced if the
     * tool warns of its limits, or left reports out. */
    SbCheck check;
    const char *why; /* NULL if the log is whole, or is only cut short */
} SbSanitizerReading;

/* Adds a finding or a note to `variant` for each report on the user's kernels. Texts live in `pool`. */
SbSanitizerReading sb_sanitizer_read(SbPool *pool, const char *log, const char *tool, const SbCell *cell,
                                     SbVariantResult *variant);
