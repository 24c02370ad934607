#include "run/observe/series.h"

#include <gsl/gsl_statistics_double.h>

SbRunning sb_running(SbObserver *observer, SbStandard *standards, size_t count, bool meets_want)
{
    SbRunning running = {
        .observer = observer,
        .watches = g_new(SbWatch, count),
        .watch_count = count,
        .frequencies = sb_frequencies_new(),
        .times = g_array_new(false, false, sizeof(double)),
    };
    for (size_t i = 0; i < count; i++)
        running.watches[i] = sb_watch(observer, &standards[i], meets_want);
    return running;
}

void sb_running_clear(SbRunning *running)
{
    if (!running->observer)
        return;
    for (size_t i = 0; i < running->watch_count; i++)
        sb_watch_clear(&running->watches[i]);
    g_free(running->watches);
    g_hash_table_unref(running->frequencies);
    g_array_unref(running->times);
    *running = (SbRunning){0};
}

static void count_results(SbRunning *running, SbBatch batch)
{
    g_autofree SbDigest *digests = g_new(SbDigest, running->watch_count);
    for (uint32_t slot = 0; slot < batch.count; slot++) {
        for (size_t i = 0; i < running->watch_count; i++)
            digests[i] = sb_observer_digest(running->observer, slot, running->watches[i].standard->buffer);
        sb_frequencies_add(running->frequencies, sb_digest_combine(digests, running->watch_count), batch.first + slot);
    }
}

bool sb_running_advance(SbRunning *running, uint64_t runs, int64_t deadline, GError **error)
{
    SbObserver *observer = running->observer;
    const SbRunner *runner = observer->runner;
    while (running->runs < runs && g_get_monotonic_time() < deadline) {
        if (runner->progress)
            runner->progress(runner->context, observer->evidence, observer->cell_index, running->runs);
        SbBatch batch = {.first = running->runs, .count = MIN(observer->batch_limit, runs - running->runs)};
        if (running->disturber)
            batch = sb_disturber_batch(
                running->disturber, (SbDisturbRequest){.run = batch.first, .kinds = batch.first ? SB_DISTURB_ALL : 0});
        if (!sb_observer_run(observer, batch, error))
            return false;
        if (running->disturber && batch.first == 0)
            sb_disturber_calibrate(running->disturber, observer->seconds);
        for (size_t i = 0; i < running->watch_count; i++)
            if (!sb_watch_batch(&running->watches[i], batch, error))
                return false;
        count_results(running, batch);
        /* The first run pays for cold caches and for loading the code. */
        if (observer->seconds > 0 && batch.first > 0)
            g_array_append_val(running->times, observer->seconds);
        running->runs += batch.count;
    }
    return true;
}

bool sb_running_await_news(SbRunning *running, double seconds, bool *news, GError **error)
{
    enum { LOOK_EVERY_MICROSECONDS = 50000 };
    int64_t deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
    bool was_steady = g_hash_table_size(running->frequencies) == 1;
    for (;;) {
        *news = was_steady && g_hash_table_size(running->frequencies) > 1;
        for (size_t i = 0; i < running->watch_count && !*news; i++)
            if (!sb_watch_is_far(&running->watches[i], news, error))
                return false;
        int64_t now = g_get_monotonic_time();
        if (*news || now >= deadline)
            return true;
        if (!sb_running_advance(running, UINT64_MAX, MIN(now + LOOK_EVERY_MICROSECONDS, deadline), error))
            return false;
    }
}

bool sb_running_finish(SbRunning *running, SbSeries *series, GError **error)
{
    SbPool *pool = running->observer->pool;
    *series = (SbSeries){.runs = running->runs, .spread = sb_frequencies_spread(pool, running->frequencies)};
    for (size_t i = 0; i < running->watch_count; i++)
        if (!sb_watch_finish(&running->watches[i], SB_APPEND(pool, series->outputs, series->output_count), error))
            return false;
    return true;
}

double sb_running_seconds(SbRunning *running)
{
    return gsl_stats_median((double *)(void *)running->times->data, 1, running->times->len);
}
