/* Runs a program with the stand-in for CUDA in it, on the simulator, and judges what that finds. */
#pragma once

#include "program/server/server.h"
#include "run/tracing/tracing.h"

typedef struct {
    char **command;
    SbServerSettings settings; /* but for its deadline, waivers and capture */
    double timeout;            /* seconds; 0 for none */
    SbTraceJob job;            /* but for its program and origin */
    const char *capture;       /* the folder for experiments; may be NULL */
    SbListener listener;
} SbCheckRequest;

/* False if the program could not be started. The result lives in `pool`. */
bool sb_check_program(SbPool *pool, const SbCheckRequest *request, SbResult *result, GError **error);
