/* Runs the loaded cell again and again, and watches its outputs. */
#pragma once

#include "run/observe/disturber.h"
#include "run/observe/watch.h"

typedef struct {
    SbObserver *observer;
    SbDisturber *disturber; /* NULL for plain runs */
    SbWatch *watches;       /* one per output */
    size_t watch_count;
    SbFrequencies *frequencies;
    uint64_t runs;
    GArray *times;
} SbRunning;

/* Borrows `standards`. */
SbRunning sb_running(SbObserver *observer, SbStandard *standards, size_t count, bool meets_want);
void sb_running_clear(SbRunning *running);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SbRunning, sb_running_clear)

/* Both fail as sb_observer_run does. The first goes on until there have been `runs`, or the monotonic clock has passed
 * `deadline`. The second, until a run brings news: any difference if there was none, else one beyond the tolerance. */
bool sb_running_advance(SbRunning *running, uint64_t runs, int64_t deadline, GError **error);
bool sb_running_await_news(SbRunning *running, double seconds, bool *news, GError **error);
bool sb_running_finish(SbRunning *running, SbSeries *series, GError **error);
/* The median kernel time, or 0. */
double sb_running_seconds(SbRunning *running);
