/* The command line of `trace`. */
#pragma once

#include "publish.h"
#include "run/tracing/tracing.h"

typedef struct {
    SbTraceRequest request; /* its `record` is NULL for a replay */
    SbPublishing publishing;
} SbTraceOptions;

/* False after printing what was wrong. All that it sets lives in `pool`. */
bool sb_trace_options_parse(SbTraceOptions *options, SbPool *pool, char **arguments);
