#include "experiment/plan/matrix.h"

#include <inttypes.h>

#include "experiment/plan/sweeps.h"
#include "experiment/spec/files.h"

enum { DEFAULT_RUNS = 100, DEFAULT_BLOCK = 256, DEFAULT_TIMEOUT = 60 };
enum { MOST_RUNS = 1000000000, MOST_CELLS = 16384, MOST_PLANNED = 2000000 };

static SbLocation option(const char *name)
{
    return (SbLocation){name, 0};
}

static bool override(SbCellScope *scope, const char *text, const char *name, const SbExpr **expr)
{
    if (text)
        *expr = sb_expr_parse(scope->pool, text, option(name), scope->error);
    return !text || *expr;
}

static bool set_param(SbCellScope *scope, const char *setting)
{
    g_auto(GStrv) sides = g_strsplit(setting, "=", 2);
    if (g_strv_length(sides) != 2)
        return sb_fail(scope->error, option("--set"), "'%s' is not NAME=VALUE", setting);
    g_strstrip(sides[0]);
    for (size_t i = 0; i < scope->params.count; i++)
        if (strcmp(scope->params.items[i].name, sides[0]) == 0)
            return override(scope, sides[1], "--set", &scope->params.items[i].value);
    return true;
}

static const SbExpr *sim_value(const SbCellScope *scope, const char *name)
{
    const SbNamedExprs *params = &scope->variant->sim_params;
    for (size_t i = 0; scope->device->simulated && i < params->count; i++)
        if (strcmp(params->items[i].name, name) == 0)
            return params->items[i].value;
    return NULL;
}

static bool choose_params(SbCellScope *scope, const SbOverrides *overrides, SbJob *job)
{
    const SbNamedExprs *stated = &scope->variant->params;
    SbNamedExpr *params = SB_NEW(scope->pool, SbNamedExpr, stated->count);
    scope->params = (SbNamedExprs){params, stated->count};
    for (size_t i = 0; i < stated->count; i++) {
        const SbExpr *smaller = sim_value(scope, stated->items[i].name);
        params[i] = (SbNamedExpr){stated->items[i].name, smaller ? smaller : stated->items[i].value};
    }
    for (const char *const *setting = overrides->set; setting && *setting; setting++)
        if (!set_param(scope, *setting))
            return false;
    *scope = sb_scope_for_block(scope, (SbDim){0});
    if (!sb_plan_sweeps(scope, overrides))
        return false;
    for (size_t i = 0; i < stated->count; i++)
        job->reduced |=
            params[i].value == sim_value(scope, params[i].name) && !sb_sweep_find(scope->sweep, params[i].name);
    scope->reduced = job->reduced;
    return true;
}

static bool choose_runs(SbCellScope *scope, const SbOverrides *overrides, SbJob *job)
{
    const SbVariant *variant = scope->variant;
    const SbExpr *runs = scope->device->simulated && variant->sim_runs ? variant->sim_runs : variant->runs;
    const SbExpr *seed = variant->seed;
    job->runs = DEFAULT_RUNS;
    job->timeout = DEFAULT_TIMEOUT;
    if (!override(scope, overrides->runs, "--runs", &runs) || !override(scope, overrides->seed, "--seed", &seed) ||
        !sb_scope_count(scope, runs, "runs", 2, MOST_RUNS, &job->runs) ||
        !sb_scope_count(scope, seed, "seed", 0, UINT64_MAX, &job->seed) ||
        !sb_scope_amount(scope, variant->timeout, "timeout", &job->timeout))
        return false;
    return job->timeout > 0 || sb_fail(scope->error, variant->timeout->at, "timeout is 0; give it in seconds");
}

/* Triton compiles a kernel for one block, which its PTX states. */
static SbDim default_block(const SbVariant *variant)
{
    SbDim block = {DEFAULT_BLOCK, 1, 1};
    g_autoptr(GBytes) text =
        variant->source_kind == SB_SOURCE_PTX ? sb_file_read_source(variant->source.path, SB_NOWHERE, NULL) : NULL;
    if (!text)
        return block;
    g_autoptr(GRegex) regex = g_regex_new("^[^/\\n]*\\.reqntid\\s+([1-9]\\d{0,3})(?:\\s*,\\s*([1-9]\\d{0,3}))?"
                                          "(?:\\s*,\\s*([1-9]\\d?))?",
                                          G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(regex, g_bytes_get_data(text, NULL), 0, &match);
    uint32_t *axes[] = {&block.x, &block.y, &block.z};
    for (int axis = 0; axis < 3 && axis + 1 < g_match_info_get_match_count(match); axis++) {
        g_autofree char *extent = g_match_info_fetch(match, axis + 1);
        *axes[axis] = (uint32_t)g_ascii_strtoull(extent, NULL, 10);
    }
    return block;
}

static bool add_block(SbCellScope *scope, const SbDimSpec *spec, SbAxes *axes)
{
    SbDim block;
    if (!sb_scope_block(scope, spec, &block))
        return false;
    for (size_t i = 0; i < axes->block_count; i++)
        if (sb_dim_equal(axes->blocks[i], block))
            return sb_fail(scope->error, spec->axes[0]->at, "the block %ux%ux%u is listed twice", block.x, block.y,
                           block.z);
    *SB_APPEND(scope->pool, axes->blocks, axes->block_count) = block;
    return true;
}

static bool choose_blocks(SbCellScope *scope, const char *typed, SbAxes *axes)
{
    if (typed) {
        g_auto(GStrv) parts = g_strsplit(typed, ",", -1);
        SbDimSpec spec;
        for (char **part = parts; *part; part++)
            if (!sb_dim_parse(scope->pool, *part, option("--blocks"), &spec, scope->error) ||
                !add_block(scope, &spec, axes))
                return false;
        return axes->block_count || sb_fail(scope->error, option("--blocks"), "give block sizes, such as 64,256");
    }
    for (size_t i = 0; i < scope->variant->block_count; i++)
        if (!add_block(scope, &scope->variant->blocks[i], axes))
            return false;
    if (!axes->block_count)
        *SB_APPEND(scope->pool, axes->blocks, axes->block_count) = default_block(scope->variant);
    return true;
}

static bool add_arch(SbCellScope *scope, SbArch arch, SbAxes *axes)
{
    for (size_t i = 0; i < axes->arch_count; i++)
        if (strcmp(axes->archs[i].name, arch.name) == 0)
            return sb_fail(scope->error, arch.at, "the architecture %s is listed twice", arch.name);
    *SB_APPEND(scope->pool, axes->archs, axes->arch_count) = arch;
    return true;
}

static bool choose_archs(SbCellScope *scope, const char *typed, SbAxes *axes)
{
    if (typed) {
        g_auto(GStrv) parts = g_strsplit(typed, ",", -1);
        SbArch arch;
        for (char **part = parts; *part; part++)
            if (!sb_arch_parse(scope->pool, *part, option("--archs"), &arch, scope->error) ||
                !add_arch(scope, arch, axes))
                return false;
        return axes->arch_count || sb_fail(scope->error, option("--archs"), "give architectures, such as sm_80,sm_90");
    }
    for (size_t i = 0; i < scope->variant->arch_count; i++)
        if (!add_arch(scope, scope->variant->archs[i], axes))
            return false;
    int own = scope->device->arch;
    return axes->arch_count ||
           add_arch(scope, (SbArch){.name = sb_pool_printf(scope->pool, "sm_%d", own), .number = own}, axes);
}

bool sb_plan_matrix(SbCellScope *scope, const SbOverrides *overrides, SbJob *job, SbAxes *axes)
{
    if (!choose_params(scope, overrides, job) || !choose_runs(scope, overrides, job) ||
        !choose_blocks(scope, overrides->blocks, axes) || !choose_archs(scope, overrides->archs, axes))
        return false;
    job->states_archs = overrides->archs || scope->variant->arch_count > 0;
    double cells = (double)axes->block_count * (double)axes->arch_count * sb_sweep_combinations(scope);
    SbLocation at = scope->sweep.count ? scope->swept[scope->sweep.count - 1].at : job->at;
    if (cells > MOST_CELLS)
        return sb_fail(scope->error, at, "%.0f cells; the limit is %d", cells, MOST_CELLS);
    axes->combination_count = (size_t)sb_sweep_combinations(scope);
    return cells * (double)scope->variant->weight <= MOST_PLANNED ||
           sb_fail(scope->error, at,
                   "%.0f cells, times their values and the variants, make more than %d values; split the experiment",
                   cells, MOST_PLANNED);
}
