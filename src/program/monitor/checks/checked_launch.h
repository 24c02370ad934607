/* A launch while it is being checked. Its context is current, and the thread owns the gate. */
#pragma once

#include "program/injected/program/launch.h"
#include "program/injected/replay/runs.h"
#include "program/monitor/code/kernels.h"
#include "program/monitor/intervals.h"

/* What the program's own run touched in global memory. */
typedef struct {
    SbTouches touches;
    SbIntervals read, written, updated; /* the last is what atomics touched, which is in the other two as well */
    bool is_partial;                    /* some is missing from these */
    bool changes_nothing;
    SbRunControl table; /* with the pages' keys, which confine a later run */
} SbLaunchFootprint;

typedef struct {
    const SbTracedLaunch *launch;
    SbMonitoredKernel *kernel;
    SbDeviceRequest request;
    const SbTracedArguments *arguments;
    bool is_new; /* the first from its place */
    bool checks_races, wants_snapshot;
    const char *no_replay; /* why it cannot be replayed; NULL if `runs` has its snapshot */
    uint64_t printed_mark;
    SbRuns runs;
    SbLaunchFootprint footprint;
    double seconds; /* that the program's own run took, patched */
    bool has_defect;
} SbCheckedLaunch;

/* These are in footprint.c. The first, which is called before the program's own run, returns why it cannot be seen, or
 * NULL. */
const char *sb_footprint_begin(SbCheckedLaunch *checked);
bool sb_footprint_collect(SbCheckedLaunch *checked);
void sb_footprint_clear(SbLaunchFootprint *footprint);
/* Those that wrote the byte, or else that read it. An atomic does both. */
SbInstructionSpan sb_footprint_instructions(const SbLaunchFootprint *footprint, uint64_t address, bool writes,
                                            SbInstructionSpan otherwise);
