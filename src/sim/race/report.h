/* Puts a conflict into words: who did what, and where. */
#pragma once

#include "sim/race/rules.h"

void sb_report_conflict(const SbRaceCheck *check, SbStamp earlier, SbConflict conflict);
