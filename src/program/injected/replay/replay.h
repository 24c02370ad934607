/* Chooses launches, and replays those that can be.
 *
 * The program's own launch is the first run. Only when it has ended, and has changed nothing that could not be put
 * back, are the others made. So a launch that turns out to be unsafe has still run just once. */
#pragma once

#include "program/injected/program/launch.h"

extern const SbHook sb_replay_hooks[];

/* On the entry and the exit of the program's call. */
void sb_replay_before(const SbTracedLaunch *launch);
void sb_replay_after(const SbTracedLaunch *launch, CUresult result);
