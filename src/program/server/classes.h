/* What a launch adds to its kernel's variant: the device's new findings, and for the first few, how their bits vary. */
#pragma once

#include "program/server/state.h"
#include "sim/program/repeat.h"

/* Those of one launch's findings, without its notes. */
typedef struct {
    bool has[SB_CAUSE_COUNT];
} SbLaunchCauses;

enum { SB_LARGEST_REPEATED_OUTPUT = 64 << 20 };

bool sb_wants_repeat(const SbProgramVariant *variant);
/* For each launch that has ended. `made` is NULL unless it can be repeated. */
SbLaunchCauses sb_classify_launch(SbProcess *process, const SbOperation *operation, SbMadeLaunch *made);
