/* The command line of `trace`. */
#pragma once

#include "model/tracer_settings.h"
#include "program/trace/replays.h"
#include "publish.h"

typedef struct {
    char **command;
    const char *record;   /* NULL to replay */
    double until_seconds; /* 0 without --until-diff */
    uint64_t most_repeats;
    const regex_t *ignored; /* may be NULL */
    SbTracerSettings settings;
    SbTraceJob job; /* but for its origin */
    SbPublishing publishing;
} SbTraceOptions;

/* False after printing what was wrong. All that it sets lives in `pool`. */
bool sb_trace_options_parse(SbTraceOptions *options, SbPool *pool, char **arguments);
