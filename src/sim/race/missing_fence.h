/* Finds the values that may be stale although every access is atomic: a thread learns from a flag that others are done,
 * and fetches what they wrote elsewhere, with no release and acquire between.
 *
 * A kernel may also fetch a value that it knows to be in flux, such as the best result so far, and need no fence for
 * that. So a fetch is reported only if flags stand between it and every write that it meets, wherever in the grid it
 * runs. */
#pragma once

#include "sim/race/check.h"

/* Whether the kernel has both a flag and a fetch. The rest need be called only then. */
bool sb_may_lack_fences(const SbDecodedKernel *decoded);
/* For a strong access that reads, or writes, the cell; before the cell's history changes. */
void sb_check_fetch(const SbRaceCheck *check);
void sb_check_overtaken_fetches(const SbRaceCheck *check);
/* When the grid ends. */
void sb_report_missing_fences(SbRaces *races, const SbGrid *grid, uint32_t first_site);
