/* When runs differ, finds out whether the poison is why: an unwritten output, a read of an uninitialised buffer, or a
 * read of the guard zone around a buffer. */
#pragma once

#include "run/observe/observer.h"

/* Makes a few more runs of the loaded cell, and reports what they prove. Fails as sb_observer_run does. */
bool sb_probe_poison(SbObserver *observer, uint32_t buffer, const SbOutputResult *output, GError **error);
