/* Runs a launch again and again from the memory that it first found, and then leaves what its first run left.
 *
 * A program may fill most of the device. Then only the memory nearest to the launch's pointers is kept, and the rest is
 * hashed after every run. If the first run changes that rest, there are no others. If a later one does, it is the last,
 * and what it left stays: the program could have got that result by itself. */
#pragma once

#include "program/injected/replay/snapshot.h"

/* After it has ended. `count` includes that run. */
SbRunsOutcome sb_runs_repeat(SbRuns *runs, const SbTracedLaunch *launch, size_t count);
/* After those are done, one more, which does not count among them. The caller frees the items of `run`. */
SbRunsOutcome sb_runs_once_more(SbRuns *runs, const SbTracedLaunch *launch, SbRun *run);
/* Why a launch whose runs ended so is not checked; NULL if it is. */
const char *sb_runs_refusal(SbRunsOutcome outcome);
/* Puts back `before` or `after`, which must have been kept whole. If it cannot, a problem is logged. */
bool sb_runs_restore(SbRuns *runs, const SbKeptSpan *image);
void sb_runs_clear(SbRuns *runs);
