/* The settings that hold for all cells, from the experiment, its `sim` and the command line. */
#pragma once

#include "experiment/plan/overrides.h"
#include "experiment/plan/scope.h"

typedef struct {
    SbDim *blocks;
    size_t block_count;
    SbArch *archs;
    size_t arch_count;
} SbAxes;

/* Gives `scope` its params; `job` its runs, seed and timeout; and `matrix` its axes. */
bool sb_plan_matrix(SbCellScope *scope, const SbOverrides *overrides, SbJob *job, SbAxes *axes);
