/* Notices an autotuner: the program times one kernel on the same arguments with several shapes or builds. */
#pragma once

#include "program/injected/program/launch.h"

extern const SbHook sb_tuning_hooks[];

void sb_tuning_see(const SbTracedLaunch *launch);
