#include "program/server/progress.h"

#include <inttypes.h>

#include "base/time_left.h"

static const double FIRST_AFTER = 1, THEN_EVERY = 0.25;

static void on_progress(void *context, const char *kernel, uint64_t finished, uint64_t count)
{
    SbLaunchMeter *meter = context;
    double now = sb_clock_seconds(CLOCK_MONOTONIC);
    /* The launch is being made once more. */
    meter->started = finished < meter->finished ? now : meter->started;
    meter->finished = finished;
    if (meter->shown ? now < meter->shown + THEN_EVERY : now < meter->started + FIRST_AFTER)
        return;
    meter->shown = now;
    meter->show("%" PRIu64 " of %" PRIu64 " blocks%s: %s %s", finished, count,
                sb_time_left((double)finished / (double)count, now - meter->started).text, meter->action, kernel);
}

SbProgressSink sb_meter_sink(SbLaunchMeter *meter)
{
    return (SbProgressSink){meter->show ? on_progress : NULL, meter};
}

void sb_meter_start(SbLaunchMeter *meter, const char *action)
{
    meter->action = action;
    meter->finished = 0;
    meter->started = meter->show ? sb_clock_seconds(CLOCK_MONOTONIC) : 0;
}

void sb_meter_clear(SbLaunchMeter *meter)
{
    if (meter->shown)
        meter->show("%s", "");
    meter->shown = 0;
}
