/* The settings that hold for all cells, from the experiment, its `sim` and the command line. */
#pragma once

#include "experiment/plan/overrides.h"
#include "experiment/plan/scope.h"

typedef struct {
    SbDim *blocks;
    size_t block_count;
    SbArch *archs;
    size_t arch_count;
    size_t combination_count; /* of the swept values; 1 without a sweep */
} SbAxes;

/* Gives `scope` its params and sweeps; `job` its runs, seed and timeout; and `matrix` its axes. */
bool sb_plan_matrix(SbCellScope *scope, const SbOverrides *overrides, SbJob *job, SbAxes *axes);
