/* The host's own accesses to pinned and managed memory. */
#pragma once

#include "program/server/state.h"

/* Of SbWatchedRange. The caller frees it. */
GArray *sb_watched_ranges(SbProcess *process);
void sb_serve_host_access(SbServedCall *call);
