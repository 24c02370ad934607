/* Shows how far a long launch has got. A short one shows nothing, since the program has the terminal too. */
#pragma once

#include <glib.h>

#include "sim/device/policy.h"

typedef struct {
    void (*show)(const char *format, ...) G_GNUC_PRINTF(1, 2); /* a line that the next one replaces; may be NULL */
    const char *action;                                        /* "checking", "repeating" */
    uint64_t finished;
    double started, shown; /* `shown` is 0 while there is no line */
} SbLaunchMeter;

/* For a device's policy. It borrows `meter`. */
SbProgressSink sb_meter_sink(SbLaunchMeter *meter);
void sb_meter_start(SbLaunchMeter *meter, const char *action);
/* Takes the line away, before the program goes on. */
void sb_meter_clear(SbLaunchMeter *meter);
