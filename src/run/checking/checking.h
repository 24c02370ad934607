/* Runs a program with the stand-in for CUDA in it, on the simulator, and judges what that finds. */
#pragma once

#include "program/server/server.h"
#include "run/tracing/tracing.h"

typedef struct {
    char **command;
    SbServerSettings settings; /* but for its deadline, waivers and capture */
    double timeout;            /* seconds; 0 for none */
    SbTraceJob job;            /* but for its origin; without a program, that is the command */
    const char *capture;       /* the folder for experiments; may be NULL */
    SbListener listener;
} SbCheckRequest;

/* False if the program could not be started. The result lives in `pool`. */
bool sb_check_program(SbPool *pool, const SbCheckRequest *request, SbResult *result, GError **error);
/* The same for a test runner, whose questions `settings.tests` answers. `rest` is what was found after the last, and
 * `status` the runner's own. */
bool sb_check_runner(SbPool *pool, const SbCheckRequest *request, SbResult *rest, int *status, GError **error);

/* Judges what the server has found, in place. What it adds lives in `pool`. */
SbResult sb_check_judge(SbPool *pool, const SbCheckRequest *request, const SbResult *found);
uint64_t sb_checked_launches(const SbResult *result);
