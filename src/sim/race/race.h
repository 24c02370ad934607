/* The checker of data races. */
#pragma once

#include "sim/device/checker.h"
#include "sim/race/racing_reads.h"

/* For sb_device_attach. */
SbChecker sb_race_checker(SbSimDevice *device, size_t slot);
/* Has the checker list its racing reads there, or divert those that are listed. */
void sb_race_checker_collect(SbChecker checker, SbRacingReads *reads);
/* For a dependent launch whose prerequisite had ended before: those of the lanes that follow a griddepcontrol.wait. */
SbLanes sb_race_checker_awaited(SbChecker checker, const SbWarp *warp, SbLanes lanes);
