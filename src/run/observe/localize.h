/* When disturbed runs differ, finds which disturbance does it, and for delays, at which lines. */
#pragma once

#include "run/observe/disturber.h"
#include "run/observe/tracker.h"

/* `tracker` followed an output of the loaded, disturbed cell, and `errors` is how its runs differed. Makes more runs,
 * for a few seconds at most, and reports what they prove. Fails as sb_observer_run does. */
bool sb_localize(SbDisturber *disturber, const SbOutputTracker *tracker, const SbErrors *errors, GError **error);
