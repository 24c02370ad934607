/* A kernel of one module, as the monitor and the server know it. */
#pragma once

#include "program/injected/program/functions.h"
#include "program/monitor/code/instructions.h"
#include "program/monitor/code/modules.h"

typedef struct {
    SbHandle id;
    SbLoadedModule *module; /* NULL if its code was not seen, so that it cannot be checked */
    SbInstructions instructions;
    uint64_t passed_count;    /* see sampling.c */
    unsigned failed_overlaps; /* in a row; see overlap.c */

    /* What has been spent on it, since the last test ended. */
    struct {
        uint64_t restart_count;
        unsigned race_checks, poison_retries;
        bool wants_snapshot, is_captured;
    } spent;
} SbMonitoredKernel;

/* Tells the server of it when it is first asked for. It is never freed. */
SbMonitoredKernel *sb_monitored_kernel(SbContext *context, const SbFunction *function);
/* Counts a launch that was not checked in full. `reason` completes "because". */
void sb_monitored_skip(const SbMonitoredKernel *kernel, const char *reason);
