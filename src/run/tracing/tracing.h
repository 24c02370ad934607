/* Runs a program under the tracer: to replay its launches, to record them, or to record until two runs diverge. */
#pragma once

#include "model/tracer_settings.h"
#include "program/server/server.h"
#include "program/trace/diverge/divergence.h"
#include "program/trace/replays.h"
#include "run/session/listener.h"

typedef struct {
    char **command;
    SbTracerSettings settings; /* but for its paths; a timeout of 0 stands for the backend's default */
    const char *backend;       /* "auto", "gpu" or "sim" */
    SbDeviceFacts simulated;
    uint64_t seed; /* of the simulator's schedules; each further run of the program takes the next */
    SbListener listener;
    /* For a replay. */
    SbTraceJob job; /* but for its program and origin */
    /* For a record. */
    const char *record;
    double until_seconds; /* the budget for further runs; 0 for none */
    uint64_t most_repeats;
    const regex_t *ignored; /* may be NULL */
} SbTraceRequest;

typedef struct {
    bool complete; /* the program and the tracer both succeeded; if not, the listener has been told why */
    uint64_t runs;
    const char *last_path;
    SbDivergence divergence; /* of the last run from the first, if there were several */
} SbRecording;

bool sb_check_command(char **command, GError **error);
/* Sets the job's program and origin, once the program has ended. */
void sb_describe_command(SbPool *pool, char **command, SbTraceJob *job);

/* Both are false if the program could not be run, or its logs not read. What they set lives in `pool`. */
bool sb_trace_replay(SbPool *pool, const SbTraceRequest *request, SbResult *result, GError **error);
bool sb_trace_record(SbPool *pool, const SbTraceRequest *request, SbRecording *recording, GError **error);
