#include "run/observe/series.h"

#include <gsl/gsl_statistics_double.h>

#include "run/observe/untouched.h"

SbActiveSeries sb_series_start(SbObserver *observer, SbExpectation *expectations, size_t count, bool compares_with_want)
{
    SbActiveSeries active = {
        .observer = observer,
        .trackers = g_new(SbOutputTracker, count),
        .tracker_count = count,
        .frequencies = sb_frequencies_new(),
        .times = g_array_new(false, false, sizeof(double)),
    };
    for (size_t i = 0; i < count; i++)
        active.trackers[i] = sb_tracker(observer, &expectations[i], compares_with_want);
    return active;
}

void sb_series_clear(SbActiveSeries *active)
{
    if (!active->observer)
        return;
    for (size_t i = 0; i < active->tracker_count; i++)
        sb_tracker_clear(&active->trackers[i]);
    g_free(active->trackers);
    g_hash_table_unref(active->frequencies);
    g_array_unref(active->times);
    *active = (SbActiveSeries){0};
}

static void count_results(SbActiveSeries *active, SbBatch batch)
{
    g_autofree SbDigest *digests = g_new(SbDigest, active->tracker_count);
    for (uint32_t slot = 0; slot < batch.count; slot++) {
        for (size_t i = 0; i < active->tracker_count; i++)
            digests[i] = sb_observer_digest(active->observer, slot, active->trackers[i].expectation->buffer);
        sb_frequencies_add(active->frequencies, sb_digest_combine(digests, active->tracker_count), batch.first + slot);
    }
}

bool sb_series_advance(SbActiveSeries *active, uint64_t runs, int64_t deadline, GError **error)
{
    SbObserver *observer = active->observer;
    const SbRunner *runner = observer->runner;
    while (active->runs < runs && g_get_monotonic_time() < deadline) {
        if (runner->progress)
            runner->progress(runner->context, observer->evidence, observer->cell_index, active->runs);
        SbBatch batch = {.first = active->runs, .count = MIN(observer->batch_limit, runs - active->runs)};
        if (active->disturber)
            batch = sb_disturber_batch(
                active->disturber, (SbDisturbRequest){.run = batch.first, .kinds = batch.first ? SB_DISTURB_ALL : 0});
        if (!sb_observer_run(observer, batch, error) ||
            (!observer->has_coverage && !sb_check_outputs_touched(observer, batch, error)))
            return false;
        if (active->disturber && batch.first == 0)
            sb_disturber_calibrate(active->disturber, observer->seconds);
        for (size_t i = 0; i < active->tracker_count; i++)
            if (!sb_tracker_batch(&active->trackers[i], batch, error))
                return false;
        count_results(active, batch);
        /* The first run pays for cold caches and for loading the code. */
        if (observer->seconds > 0 && batch.first > 0)
            g_array_append_val(active->times, observer->seconds);
        active->runs += batch.count;
    }
    return true;
}

bool sb_series_await_difference(SbActiveSeries *active, double seconds, bool *found, GError **error)
{
    enum { LOOK_EVERY_MICROSECONDS = 50000 };
    int64_t deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
    bool was_stable = g_hash_table_size(active->frequencies) == 1;
    for (;;) {
        *found = was_stable && g_hash_table_size(active->frequencies) > 1;
        for (size_t i = 0; i < active->tracker_count && !*found; i++)
            if (!sb_tracker_is_far(&active->trackers[i], found, error))
                return false;
        int64_t now = g_get_monotonic_time();
        if (*found || now >= deadline)
            return true;
        if (!sb_series_advance(active, UINT64_MAX, MIN(now + LOOK_EVERY_MICROSECONDS, deadline), error))
            return false;
    }
}

bool sb_series_finish(SbActiveSeries *active, SbSeries *series, GError **error)
{
    SbPool *pool = active->observer->pool;
    *series = (SbSeries){.runs = active->runs, .spread = sb_frequencies_spread(pool, active->frequencies)};
    for (size_t i = 0; i < active->tracker_count; i++)
        if (!sb_tracker_finish(&active->trackers[i], SB_APPEND(pool, series->outputs, series->output_count), error))
            return false;
    return true;
}

double sb_series_seconds(SbActiveSeries *active)
{
    return gsl_stats_median((double *)(void *)active->times->data, 1, active->times->len);
}
