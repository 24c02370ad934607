/* Runs the loaded cell again and again, and tracks its outputs. */
#pragma once

#include "run/observe/disturber.h"
#include "run/observe/tracker.h"

typedef struct {
    SbObserver *observer;
    SbDisturber *disturber;    /* NULL for plain runs */
    SbOutputTracker *trackers; /* one per output */
    size_t tracker_count;
    SbFrequencies *frequencies;
    uint64_t runs;
    GArray *times;
} SbActiveSeries;

/* Borrows `expectations`. */
SbActiveSeries sb_series_start(SbObserver *observer, SbExpectation *expectations, size_t count,
                               bool compares_with_want);
void sb_series_clear(SbActiveSeries *active);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SbActiveSeries, sb_series_clear)

/* Both fail as sb_observer_run does. The first goes on until there have been `runs`, or the monotonic clock has passed
 * `deadline`. The second, until a run shows something new: any difference if there was none, else one beyond the
 * tolerance. */
bool sb_series_advance(SbActiveSeries *active, uint64_t runs, int64_t deadline, GError **error);
bool sb_series_await_difference(SbActiveSeries *active, double seconds, bool *found, GError **error);
bool sb_series_finish(SbActiveSeries *active, SbSeries *series, GError **error);
/* The median kernel time, or 0. */
double sb_series_seconds(SbActiveSeries *active);
