/* Tells the races that change nothing, because what is read reaches no store to global memory, no address and no
 * branch. The last prefetch of a pipelined loop is the usual one. */
#pragma once

#include "sim/run.h"

/* Replays the run if it has races on plain loads, and turns those that are harmless into notes. A race with a load
 * among `used_loads`, a set of operations that may be NULL, stays one without a replay. Adds to the run's own
 * `used_loads`. */
void sb_excuse_unused_reads(SbCellRun *run, GHashTable *used_loads);
