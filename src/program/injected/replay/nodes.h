/* Replays a graph's kernels one by one, to tell the node that varies from those that only read what it wrote. */
#pragma once

#include "program/injected/replay/runs.h"

/* For a graph whose runs are done, and varied. It leaves memory and `runs` as they were, or else logs a problem and
 * returns false. `explained` is set to whether the nodes' own results account for all that the graph could do. */
bool sb_nodes_replay(SbRuns *runs, const SbTracedLaunch *graph, bool *explained);
