/* The swept params of a job, from the experiment and the command line, and the combinations of their values. */
#pragma once

#include "experiment/plan/overrides.h"
#include "experiment/plan/scope.h"

typedef struct SbSweptParam {
    const char *param;
    SbLocation at;
    struct SbSweepStep {
        double value;
        const SbExpr *expr;
    } * steps; /* ascending */
    size_t step_count;
} SbSweptParam;

/* Gives `scope` its swept params, which from then on have values only in a cell. */
bool sb_plan_sweeps(SbCellScope *scope, const SbOverrides *overrides);
/* The number of combinations. It may be beyond any integer. */
double sb_sweep_combinations(const SbCellScope *scope);
/* One of them. The last param changes fastest. */
SbSweep sb_sweep_combination(const SbCellScope *scope, size_t index);
/* A scope like `outer`, for that cell. */
SbCellScope sb_scope_for_cell(const SbCellScope *outer, const SbCell *cell);
