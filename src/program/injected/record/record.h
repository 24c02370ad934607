/* Logs every launch with digests of what it changed, and every copy with a digest of what it carried.
 *
 * A kernel of ours goes before and after each launch, on its stream, and the host does not wait for them. What changed
 * between the two is the launch's doing only if nothing else ran, so when the program turns to another stream, we wait
 * for the device first. */
#pragma once

#include "program/injected/program/launch.h"

extern const SbHook sb_record_hooks[];

/* On the entry and the exit of the program's call. */
void sb_record_before(const SbTracedLaunch *launch);
void sb_record_after(const SbTracedLaunch *launch, CUresult result);

/* At the end of the process. False if some launches have not ended, and so are missing from the log. */
bool sb_record_finish(void);
