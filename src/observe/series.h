/* Runs the loaded cell again and again, and watches its outputs. */
#pragma once

#include "observe/watch.h"

typedef struct {
    SbObserver *observer;
    SbWatch *watches; /* one per output */
    size_t watch_count;
    SbFrequencies *frequencies;
    uint64_t runs;
    GArray *times;
} SbRunning;

/* Borrows `standards`. */
SbRunning sb_running(SbObserver *observer, SbStandard *standards, size_t count, bool meets_want);
void sb_running_clear(SbRunning *running);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SbRunning, sb_running_clear)

/* Goes on until there have been `runs`. Fails as sb_observer_run does. */
bool sb_running_advance(SbRunning *running, uint64_t runs, GError **error);
bool sb_running_finish(SbRunning *running, SbSeries *series, GError **error);
/* The median kernel time, or 0. */
double sb_running_seconds(SbRunning *running);
