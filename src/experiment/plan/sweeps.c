#include "experiment/plan/sweeps.h"

#include <math.h>

enum { MOST_SMS = 4096 };

typedef struct SbSweepStep Step;

static SbNamedExpr *find_param(SbNamedExprs params, const char *name)
{
    for (size_t i = 0; i < params.count; i++)
        if (strcmp(params.items[i].name, name) == 0)
            return &params.items[i];
    return NULL;
}

static bool names_param(const char *const *settings, const char *param)
{
    for (; settings && *settings; settings++) {
        g_autofree char *name = sb_setting_name(*settings);
        if (strcmp(name, param) == 0)
            return true;
    }
    return false;
}

static bool add_typed(SbCellScope *scope, const SbOverrides *overrides, const char *const *typed, GArray *specs)
{
    SbSweepSpec spec;
    if (!sb_sweep_parse(scope->pool, *typed, (SbLocation){"--sweep", 0}, &spec, scope->error))
        return false;
    if (names_param(typed + 1, spec.param))
        return sb_fail(scope->error, spec.at, "%s is swept twice; list all its values at once", spec.param);
    if (names_param(overrides->set, spec.param))
        return sb_fail(scope->error, spec.at, "%s is given to --set too; keep one", spec.param);
    if (find_param(scope->params, spec.param) || strcmp(spec.param, SB_SWEPT_SM_COUNT) == 0)
        g_array_append_val(specs, spec);
    return true;
}

static int by_value(const void *a, const void *b)
{
    double x = ((const Step *)a)->value, y = ((const Step *)b)->value;
    return (x > y) - (x < y);
}

static bool evaluate_step(SbCellScope *scope, const char *param, const SbExpr *expr, Step *step)
{
    SbValue value;
    uint64_t sms;
    if (!sb_scope_eval(scope, expr, &value) ||
        (strcmp(param, SB_SWEPT_SM_COUNT) == 0 && !sb_scope_count(scope, expr, param, 1, MOST_SMS, &sms)))
        return false;
    *step = (Step){sb_value_double(value) + 0.0, expr};
    bool exact = value.is_real ? isfinite(value.real) : fabs(step->value) < 0x1p53;
    return exact ||
           sb_fail(scope->error, expr->at, "the sweep of %s has the value %s; %s", param, sb_value_text(value).text,
                   value.is_real ? "it must be finite" : "an integer must be below 2 ** 53");
}

static bool evaluate(SbCellScope *scope, const SbSweepSpec *spec, SbSweptParam *swept)
{
    swept->steps = SB_NEW(scope->pool, Step, spec->value_count);
    swept->step_count = spec->value_count;
    for (size_t i = 0; i < spec->value_count; i++)
        if (!evaluate_step(scope, spec->param, spec->values[i], &swept->steps[i]))
            return false;
    qsort(swept->steps, swept->step_count, sizeof(Step), by_value);
    for (const Step *step = swept->steps + 1; step < swept->steps + swept->step_count; step++)
        if (step->value == step[-1].value)
            return sb_fail(scope->error, step[step->expr->at.line < step[-1].expr->at.line ? -1 : 0].expr->at,
                           "the sweep of %s lists %s twice", spec->param,
                           sb_swept_value_text(scope->pool, step->value));
    return true;
}

bool sb_plan_sweeps(SbCellScope *scope, const SbOverrides *overrides)
{
    const SbVariant *variant = scope->variant;
    g_autoptr(GArray) specs = g_array_new(false, false, sizeof(SbSweepSpec));
    for (const SbSweepSpec *spec = variant->sweeps; spec < variant->sweeps + variant->sweep_count; spec++)
        if (!names_param(overrides->set, spec->param) && !names_param(overrides->sweeps, spec->param))
            g_array_append_vals(specs, spec, 1);
    for (const char *const *typed = overrides->sweeps; typed && *typed; typed++)
        if (!add_typed(scope, overrides, typed, specs))
            return false;

    const SbSweepSpec *chosen = (const SbSweepSpec *)(void *)specs->data;
    if (specs->len > SB_MOST_SWEPT)
        return sb_fail(scope->error, chosen[SB_MOST_SWEPT].at, "%u params are swept; the limit is %d", specs->len,
                       SB_MOST_SWEPT);
    SbSweptParam *swept = SB_NEW(scope->pool, SbSweptParam, specs->len);
    scope->swept = swept;
    scope->sweep = (SbSweep){SB_NEW(scope->pool, SbSweptValue, specs->len), specs->len};
    for (size_t i = 0; i < specs->len; i++) {
        swept[i] = (SbSweptParam){.param = chosen[i].param, .at = chosen[i].at};
        scope->sweep.items[i].param = chosen[i].param;
    }
    for (size_t i = 0; i < specs->len; i++)
        if (!evaluate(scope, &chosen[i], &swept[i]))
            return false;
    return true;
}

double sb_sweep_combinations(const SbCellScope *scope)
{
    double count = 1;
    for (size_t i = 0; i < scope->sweep.count; i++)
        count *= (double)scope->swept[i].step_count;
    return count;
}

SbSweep sb_sweep_combination(const SbCellScope *scope, size_t index)
{
    SbSweep sweep = {SB_NEW(scope->pool, SbSweptValue, scope->sweep.count), scope->sweep.count};
    for (size_t i = sweep.count; i-- > 0;) {
        const SbSweptParam *swept = &scope->swept[i];
        sweep.items[i] = (SbSweptValue){swept->param, swept->steps[index % swept->step_count].value};
        index /= swept->step_count;
    }
    return sweep;
}

/* A swept param takes its value's own expression, so that an integer stays one, and 1.0 a float. */
SbCellScope sb_scope_for_cell(const SbCellScope *outer, const SbCell *cell)
{
    SbCellScope scope = sb_scope_for_block(outer, cell->block);
    scope.sweep = cell->sweep;
    if (cell->sweep.count > 0)
        scope.params.items =
            sb_pool_own(scope.pool, g_memdup2(outer->params.items, outer->params.count * sizeof(SbNamedExpr)), g_free);
    for (size_t i = 0; i < cell->sweep.count; i++) {
        const SbSweptParam *swept = &outer->swept[i];
        const Step *step = bsearch(&(Step){.value = cell->sweep.items[i].value}, swept->steps, swept->step_count,
                                   sizeof(Step), by_value);
        SbNamedExpr *param = find_param(scope.params, swept->param);
        if (param)
            param->value = step->expr;
    }
    return scope;
}
