/* Finds what varied between a launch's runs, and logs it. */
#pragma once

#include "program/injected/replay/runs.h"

bool sb_runs_varied(const SbRuns *runs);
/* Logs a frame for each segment that varied, and then `frame` with the digests of the runs. */
void sb_outputs_log(SbRuns *runs, const SbTracedLaunch *launch, SbReplayFrame frame);
