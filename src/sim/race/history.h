/* Checks each access against what its cells remember, and updates them. */
#pragma once

#include "sim/race/check.h"

/* For global and shared memory. */
void sb_check_access(SbRaces *races, const SbAccess *access);
