#include "experiment/plan/scope.h"

#include <inttypes.h>
#include <math.h>

#include "experiment/spec/suggest.h"

enum { MOST_THREADS = 1024, MOST_THREADS_Z = 64 };

typedef struct SbParamState {
    enum { UNEVALUATED, EVALUATING, EVALUATED } progress;
    SbValue value;
    bool decimal;
} SbParamState;

static const char *const block_names[] = {"block", "block_x", "block_y", "block_z"};

static int find_param(const SbCellScope *scope, const char *name)
{
    for (size_t i = 0; i < scope->params.count; i++)
        if (strcmp(scope->params.items[i].name, name) == 0)
            return (int)i;
    return -1;
}

int sb_scope_buffer(const SbCellScope *scope, const char *name)
{
    for (size_t i = 0; name && i < scope->variant->buffer_count; i++)
        if (strcmp(scope->variant->buffers[i].name, name) == 0)
            return (int)i;
    return -1;
}

bool sb_scope_is_decimal(const SbCellScope *scope, const SbExpr *expr)
{
    size_t position = 0;
    for (const char *name; (name = sb_expr_next_name(expr, &position));) {
        int param = find_param(scope, name);
        if (param >= 0 && scope->states[param].decimal)
            return true;
    }
    return strchr(expr->text, '.') != NULL;
}

bool sb_scope_param(SbCellScope *scope, size_t index, SbValue *value)
{
    const SbNamedExpr *param = &scope->params.items[index];
    SbParamState *state = &scope->states[index];
    if (state->progress == EVALUATING)
        return sb_fail(scope->error, param->value->at, "the param %s depends on itself", param->name);
    if (state->progress == UNEVALUATED) {
        state->progress = EVALUATING;
        SbCellScope own = *scope;
        own.arch = 0;
        own.pointer = NULL;
        own.in_define = false;
        if (!sb_scope_eval(&own, param->value, &state->value))
            return false;
        state->decimal = state->value.is_real && sb_scope_is_decimal(scope, param->value);
        state->progress = EVALUATED;
    }
    *value = state->value;
    return true;
}

static bool fail_unknown(const SbCellScope *scope, const char *name, const SbExpr *user)
{
    if (sb_scope_buffer(scope, name) >= 0)
        return sb_fail(scope->error, user->at,
                       "in '%s': %s is a buffer, which only args can take, as %s or %s + OFFSET", user->text, name,
                       name, name);
    if (g_strv_contains((const char *[]){"i", "uniform", "normal", NULL}, name))
        return sb_fail(scope->error, user->at, "in '%s': %s has a value only in a buffer's init", user->text, name);

    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (size_t i = 0; i < scope->params.count; i++)
        g_ptr_array_add(known, (void *)scope->params.items[i].name);
    for (size_t i = 0; i < scope->variant->buffer_count; i++)
        g_ptr_array_add(known, (void *)scope->variant->buffers[i].name);
    static const char *const built_in[] = {"block", "sm_count", "i", "uniform", "normal", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        g_ptr_array_add(known, (void *)built_in[i]);
    g_autofree char *advice = sb_suggest(name, (const char *const *)known->pdata, "names");
    return sb_fail(scope->error, user->at, "in '%s': unknown name '%s'; %s%s", user->text, name, advice,
                   scope->in_define ? " (a macro that is not a number goes in options, as -DNAME=text)" : "");
}

static bool give(SbInteger integer, SbValue *value)
{
    *value = sb_value_integer(integer);
    return true;
}

static bool lookup(SbScope *base, const char *name, const SbExpr *user, SbValue *value, GError **error)
{
    SbCellScope *scope = (SbCellScope *)base;
    const SbSweptValue *swept = sb_sweep_find(scope->sweep, name);
    if (swept && sb_dim_volume(scope->block) == 0)
        return sb_fail(error, user->at,
                       "in '%s': runs, seed, timeout, blocks and a sweep's values cannot depend on %s, which is swept",
                       user->text, name);
    int param = find_param(scope, name);
    if (param >= 0)
        return sb_scope_param(scope, (size_t)param, value);
    if (g_strcmp0(name, scope->pointer) == 0)
        return give(0, value);
    if (strcmp(name, "sm_count") == 0)
        return give(swept ? (int)swept->value : scope->device->sm_count, value);
    if (strcmp(name, "arch") == 0 && scope->arch)
        return give(scope->arch, value);
    if (strcmp(name, "pi") == 0) {
        *value = sb_value_real(G_PI);
        return true;
    }
    uint64_t extents[] = {sb_dim_volume(scope->block), scope->block.x, scope->block.y, scope->block.z};
    for (size_t i = 0; i < G_N_ELEMENTS(block_names); i++)
        if (strcmp(name, block_names[i]) == 0)
            return extents[i] ? give(extents[i], value)
                              : sb_fail(error, user->at,
                                        "in '%s': runs, seed, timeout, blocks and a sweep's values cannot depend on %s",
                                        user->text, name);
    return fail_unknown(scope, name, user);
}

SbCellScope sb_scope_for_block(const SbCellScope *outer, SbDim block)
{
    SbCellScope scope = *outer;
    scope.base.lookup = lookup;
    scope.states = SB_NEW(scope.pool, SbParamState, scope.params.count);
    scope.block = block;
    return scope;
}

bool sb_scope_eval(SbCellScope *scope, const SbExpr *expr, SbValue *value)
{
    return sb_expr_eval(expr, &scope->base, value, scope->error);
}

bool sb_scope_count(SbCellScope *scope, const SbExpr *expr, const char *what, uint64_t least, uint64_t most,
                    uint64_t *count)
{
    SbValue value;
    SbInteger whole;
    if (!expr)
        return true;
    if (!sb_scope_eval(scope, expr, &value))
        return false;
    SbValueText shown = sb_value_text(value);
    double real = sb_value_double(value);
    if (real != floor(real))
        return sb_fail(scope->error, expr->at, "%s is %s; it must be a whole number%s", what, shown.text,
                       strchr(expr->text, '/') ? ", so round it with ceil(...) or divide with //" : "");
    if (real < (double)least)
        return sb_fail(scope->error, expr->at, "%s is %s; it must be at least %" PRIu64, what, shown.text, least);
    if (!sb_value_whole(value, &whole) || whole > most)
        return sb_fail(scope->error, expr->at, "%s is %s; the limit is %" PRIu64, what, shown.text, most);
    *count = (uint64_t)whole;
    return true;
}

bool sb_scope_amount(SbCellScope *scope, const SbExpr *expr, const char *what, double *amount)
{
    SbValue value;
    if (!expr)
        return true;
    if (!sb_scope_eval(scope, expr, &value))
        return false;
    *amount = sb_value_double(value);
    return (*amount >= 0 && isfinite(*amount)) ||
           sb_fail(scope->error, expr->at, "%s is %s; it must be finite and not negative", what,
                   sb_value_text(value).text);
}

bool sb_scope_block(SbCellScope *scope, const SbDimSpec *spec, SbDim *block)
{
    uint64_t x = 1, y = 1, z = 1;
    if (!sb_scope_count(scope, spec->axes[0], "the number of threads in a block", 1, MOST_THREADS, &x) ||
        !sb_scope_count(scope, spec->axes[1], "a block's y", 1, MOST_THREADS, &y) ||
        !sb_scope_count(scope, spec->axes[2], "a block's z", 1, MOST_THREADS_Z, &z))
        return false;
    *block = (SbDim){x, y, z};
    return x * y * z <= MOST_THREADS ||
           sb_fail(scope->error, spec->axes[0]->at, "a block of %ux%ux%u has %" PRIu64 " threads; the limit is %d",
                   block->x, block->y, block->z, x * y * z, MOST_THREADS);
}

const char *sb_scope_fill_in(SbCellScope *scope, const SbTemplate *text)
{
    g_autoptr(GString) result = g_string_new(NULL);
    for (size_t i = 0; i < text->piece_count; i++) {
        SbValue value;
        g_string_append(result, text->pieces[i].name);
        if (!text->pieces[i].value)
            continue;
        if (!sb_scope_eval(scope, text->pieces[i].value, &value))
            return NULL;
        g_string_append(result, sb_value_text(value).text);
    }
    return sb_pool_strdup(scope->pool, result->str);
}
