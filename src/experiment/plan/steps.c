/* The fills and copies between a cell's launches. */
#include <inttypes.h>

#include "experiment/plan/scope.h"

static bool plan_place(SbCellScope *scope, const SbExpr *expr, const SbCell *cell, SbPointer *place)
{
    SbArgument argument = {0};
    if (!sb_plan_pointer(scope, expr, cell, &argument))
        return false;
    *place = (SbPointer){.buffer = argument.buffer, .byte_offset = argument.byte_offset};
    return true;
}

static uint64_t elements_from(const SbCell *cell, SbPointer place)
{
    const SbBuffer *buffer = &cell->buffers[place.buffer];
    return buffer->count - place.byte_offset / sb_type_info(buffer->type)->size;
}

static bool plan_value(SbCellScope *scope, const SbExpr *expr, const SbBuffer *buffer, SbCellStep *step)
{
    SbValue value = sb_value_integer(0);
    if (expr && !sb_scope_eval(scope, expr, &value))
        return false;
    return sb_value_bits(value, buffer->type, &step->value) ||
           sb_fail(scope->error, step->at, "%s cannot be filled with %s, which does not fit %s", buffer->name,
                   sb_value_text(value).text, sb_type_info(buffer->type)->name);
}

static bool check_copy(const SbCellScope *scope, const SbCell *cell, const SbCellStep *step)
{
    const SbBuffer *from = &cell->buffers[step->from.buffer], *to = &cell->buffers[step->to.buffer];
    const SbTypeInfo *source = sb_type_info(from->type), *target = sb_type_info(to->type);
    bool are_integers = !sb_type_is_float(from->type) && !sb_type_is_float(to->type);
    if (from->type != to->type && !(are_integers && source->size == target->size))
        return sb_fail(scope->error, step->at, "%s holds %s and %s holds %s, and a copy converts nothing", from->name,
                       source->name, to->name, target->name);
    if (step->size / target->size > elements_from(cell, step->to))
        return sb_fail(scope->error, step->at,
                       "the copy has %" PRIu64 " elements, but %s has room for %" PRIu64 "; give it a count",
                       step->size / target->size, to->name, elements_from(cell, step->to));
    return from != to || (uint64_t)ABS(step->to.byte_offset - step->from.byte_offset) >= step->size ||
           sb_fail(scope->error, step->at, "the copy's source and target overlap in %s, which CUDA leaves undefined",
                   to->name);
}

static bool plan_step(SbCellScope *scope, const SbStepSpec *spec, const SbCell *cell, SbCellStep *step)
{
    *step = (SbCellStep){.at = spec->at, .is_copy = spec->from != NULL};
    if (!plan_place(scope, spec->to, cell, &step->to) ||
        (spec->from && !plan_place(scope, spec->from, cell, &step->from)))
        return false;
    SbPointer measure = step->is_copy ? step->from : step->to;
    const SbBuffer *buffer = &cell->buffers[measure.buffer];
    uint64_t count = elements_from(cell, measure);
    if (!sb_scope_count(scope, spec->count, step->is_copy ? "the count of the copy" : "the count of the fill", 0, count,
                        &count))
        return false;
    step->size = count * sb_type_info(buffer->type)->size;
    return step->is_copy ? check_copy(scope, cell, step) : plan_value(scope, spec->value, buffer, step);
}

bool sb_plan_steps(SbCellScope *scope, const SbStepSpecs *specs, const SbCell *cell, SbCellSteps *steps)
{
    *steps = (SbCellSteps){specs->count ? SB_NEW(scope->pool, SbCellStep, specs->count) : NULL, specs->count};
    for (size_t i = 0; i < specs->count; i++)
        if (!plan_step(scope, &specs->items[i], cell, &steps->items[i]))
            return false;
    return true;
}
