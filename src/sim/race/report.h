/* Puts a conflict into words: who did what, and where. */
#pragma once

#include "sim/race/rules.h"

void sb_report_conflict(const SbRaceCheck *check, SbStamp earlier, SbConflict conflict);
/* With the role "ACTION by thread … of block …". Without `action`, that says what kind of access it was. */
SbSite sb_site_of_stamp(const SbRaces *races, SbStamp stamp, const char *action);
