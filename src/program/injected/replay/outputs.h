/* Finds what varied between a launch's runs, and logs it. */
#pragma once

#include "program/injected/replay/runs.h"

bool sb_runs_varied(const SbRuns *runs);
/* Logs a frame for each segment that varied, and then one with the digests of the runs. `is_programs_kernel` is false
 * for a graph and for its nodes, whose outputs are never taken for workspaces. */
void sb_outputs_log(SbRuns *runs, const SbTracedLaunch *launch, bool is_programs_kernel);
void sb_fault_log(const SbRuns *runs, const SbTracedLaunch *launch, CUresult fault);
