/* Finds what a dependent launch does before its wait, where its code does not tell. The Sanitizer API has no callback
 * for the wait. So the launch really overlaps a predecessor of ours, which lasts until the launch has come to a stop,
 * and its accesses until then are early. A successor of ours shows whether it lets the next launch start by then. */
#pragma once

#include "program/monitor/checks/checked_launch.h"

/* Before the kernel is patched. */
bool sb_overlap_prepare(const SbCheckedLaunch *checked);
/* Last before the program's launch, and first after it. They do nothing unless the footprint has SB_TASK_OVERLAP. */
bool sb_overlap_begin(const SbCheckedLaunch *checked, CUdeviceptr control);
void sb_overlap_follow(const SbCheckedLaunch *checked);
/* Once all three have ended. It sets the request's `triggers_late`, and returns what was not seen, or NULL. */
const char *sb_overlap_conclude(SbCheckedLaunch *checked);
