/* Reads what compute-sanitizer wrote. */
#pragma once

#include "model/record.h"

#define SB_EVIDENCE_SANITIZER "compute-sanitizer"

/* Adds a finding or a note to `record` for each report on the user's kernels. Returns false if the log does not end
 * with the tool's summary, or holds a complaint of its own; `complaint` is then that text, if any, in `pool`. */
bool sb_sanitizer_read(SbPool *pool, const char *log, const char *tool, const SbCell *cell, SbRecord *record,
                       const char **complaint);
