#include "experiment/plan/plan.h"

#include <inttypes.h>
#include <math.h>

#include "experiment/plan/matrix.h"
#include "experiment/plan/recipe.h"
#include "experiment/plan/request.h"
#include "experiment/plan/sweeps.h"
#include "experiment/spec/files.h"

const char *sb_arch_obstacle(SbPool *pool, const SbArch *arch, const SbDevice *device)
{
    if (device->simulated)
        return NULL;
    if (arch->number > device->arch)
        return sb_pool_printf(pool, "%s is newer than the device (sm_%d)", arch->name, device->arch);
    bool same_family = arch->number / 10 == device->arch / 10;
    if ((arch->suffix == 'a' && arch->number != device->arch) || (arch->suffix == 'f' && !same_family))
        return sb_pool_printf(pool, "%s code does not run on the device (sm_%d)", arch->name, device->arch);
    return NULL;
}

/* A whole number keeps its point only if it was written with one: `block / 32` can size an array, and `1 / SCALE`
 * stays a float division. */
static const char *define_option(SbCellScope *scope, const SbNamedExpr *define)
{
    SbCellScope own = *scope;
    own.in_define = true;
    SbValue value;
    SbInteger whole;
    if (!sb_scope_eval(&own, define->value, &value))
        return NULL;
    if (!isfinite(sb_value_double(value))) {
        sb_error_set(scope->error, define->value->at, "the macro %s is %s, which C cannot write as a number",
                     define->name, sb_value_text(value).text);
        return NULL;
    }
    bool point = value.is_real && sb_value_whole(value, &whole) && sb_scope_is_decimal(scope, define->value);
    return sb_pool_printf(scope->pool, "-D%s=%s%s", define->name, sb_value_text(value).text, point ? ".0" : "");
}

/* The experiment's own options win over its project's. */
static void add_project_options(SbPool *pool, const SbCompileFlags *flags, SbBuild *build)
{
    const char **own = build->options;
    size_t own_count = build->option_count;
    build->options = NULL;
    build->option_count = 0;
    for (size_t i = 0; i < flags->option_count; i++) {
        bool is_replaced = false;
        for (size_t k = 0; k < own_count; k++)
            is_replaced |= sb_options_collide(flags->options[i], own[k]);
        if (!is_replaced)
            *SB_APPEND(pool, build->options, build->option_count) = flags->options[i];
    }
    for (size_t i = 0; i < own_count; i++)
        *SB_APPEND(pool, build->options, build->option_count) = own[i];
}

static const SbBuild *plan_build(SbCellScope *scope)
{
    const SbVariant *variant = scope->variant;
    SbBuild *build = SB_NEW(scope->pool, SbBuild, 1);
    *build = (SbBuild){
        .source = variant->source,
        .kind = variant->source_kind,
        .compiler = variant->compiler,
        .folder = sb_pool_own(scope->pool, g_path_get_dirname(variant->at.file), g_free),
        .include = variant->include,
        .include_count = variant->include_count,
        .flag_files = variant->project_flags.files,
        .flag_file_count = variant->project_flags.file_count,
    };
    for (size_t i = 0; i < variant->option_count + variant->defines.count; i++) {
        const char *option = i < variant->option_count
                                 ? sb_scope_fill_in(scope, &variant->options[i])
                                 : define_option(scope, &variant->defines.items[i - variant->option_count]);
        if (!option)
            return NULL;
        *SB_APPEND(scope->pool, build->options, build->option_count) = option;
    }
    add_project_options(scope->pool, &variant->project_flags, build);
    return build;
}

static bool plan_contents(SbCellScope *scope, const SbLaunchSpecs *launches, SbCell *cell)
{
    cell->build = plan_build(scope);
    return cell->build && sb_plan_buffers(scope, cell) &&
           sb_plan_launches(scope, &scope->variant->setup, cell, &cell->setup, &cell->setup_count) &&
           sb_plan_launches(scope, launches, cell, &cell->launches, &cell->launch_count);
}

static bool decide_skip(SbCellScope *scope, const SbArch *arch, SbCell *cell)
{
    const SbExpr *where = scope->variant->where;
    SbCellScope own = *scope;
    own.arch = arch->number;
    SbValue wanted = sb_value_integer(1);
    if (where && !sb_scope_eval(&own, where, &wanted))
        return false;
    cell->skipped = where && !sb_value_is_true(wanted) ? sb_pool_printf(scope->pool, "where: %s is false", where->text)
                                                       : sb_arch_obstacle(scope->pool, arch, scope->device);
    return true;
}

static int least_arch_for_maps(const SbArguments *arguments)
{
    int least = 0;
    for (const SbArgument *argument = arguments->items; argument < arguments->items + arguments->count; argument++) {
        int own = argument->map ? sb_tensor_map_least_arch(argument->map) : least_arch_for_maps(&argument->fields);
        least = MAX(least, own);
    }
    return least;
}

/* NULL if the GPU has all that the launch asks for. */
static const char *launch_obstacle(SbPool *pool, const SbCell *cell, const SbLaunch *launch, const SbDevice *device)
{
    if (!device->simulated && launch->cooperative && sb_sweep_sm_count(cell->sweep) > (uint32_t)device->sm_count)
        return sb_pool_printf(pool, "the cooperative launch of %s needs more SMs than the device's %d", launch->name,
                              device->sm_count);
    int for_maps = least_arch_for_maps(launch->arguments);
    int for_attributes = launch->dependent || sb_dim_volume(launch->cluster) > 1 ? SB_CLUSTER_ARCH : 0;
    if (device->simulated || device->arch >= MAX(for_maps, for_attributes))
        return NULL;
    const char *feature = for_maps > device->arch ? "tensor map" : launch->dependent ? "dependent launch" : "cluster";
    return sb_pool_printf(pool, "the %s of %s needs a GPU of sm_%d or newer, and the device is sm_%d", feature,
                          launch->name, MAX(for_maps, for_attributes), device->arch);
}

static void skip_if_device_lacks(const SbCellScope *scope, SbCell *cell)
{
    const char *obstacle = NULL;
    for (size_t i = 0; !obstacle && i < cell->setup_count; i++)
        obstacle = launch_obstacle(scope->pool, cell, &cell->setup[i], scope->device);
    for (size_t i = 0; !obstacle && i < cell->launch_count; i++)
        obstacle = launch_obstacle(scope->pool, cell, &cell->launches[i], scope->device);
    if (obstacle)
        *cell = (SbCell){.block = cell->block, .arch = cell->arch, .sweep = cell->sweep, .skipped = obstacle};
}

static bool list_params(SbCellScope *scope, SbSetting **params, size_t *count)
{
    *params = SB_NEW(scope->pool, SbSetting, scope->params.count);
    for (*count = 0; *count < scope->params.count; ++*count) {
        SbValue value;
        if (!sb_scope_param(scope, *count, &value))
            return false;
        (*params)[*count] =
            (SbSetting){scope->params.items[*count].name, sb_pool_strdup(scope->pool, sb_value_text(value).text)};
    }
    return true;
}

/* What the first cell that runs gives the whole job. */
static bool plan_from_first(SbCellScope *scope, const SbCell *first, SbJob *job)
{
    if (!list_params(scope, &job->provenance.params, &job->provenance.param_count))
        return false;
    if (!scope->variant->reference.count)
        return true;
    job->reference = SB_NEW(scope->pool, SbCell, 1);
    *job->reference = (SbCell){.block = first->block, .arch = first->arch, .sweep = first->sweep};
    return plan_contents(scope, &scope->variant->reference, job->reference);
}

static bool same_contents(const SbCell *a, const SbCell *b, size_t buffer)
{
    return strcmp(a->buffers[buffer].recipe->key, b->buffers[buffer].recipe->key) == 0;
}

/* Of a texture, only what an expression can set. */
static bool same_descriptor(const SbArgument *x, const SbArgument *y)
{
    const SbTexture *a = x->texture, *b = y->texture;
    if (!a)
        return !x->map || sb_tensor_map_equal(x->map, y->map);
    for (size_t i = 0; i < G_N_ELEMENTS(a->border); i++)
        if (a->border[i] != b->border[i])
            return false;
    return a->channels == b->channels && a->width == b->width && a->height == b->height && a->depth == b->depth &&
           a->pitch == b->pitch;
}

static bool same_arguments(const SbCell *a, const SbArguments *in_a, const SbCell *b, const SbArguments *in_b)
{
    for (size_t i = 0; i < in_a->count; i++) {
        const SbArgument *x = &in_a->items[i], *y = &in_b->items[i];
        bool has_buffer = x->kind == SB_ARGUMENT_BUFFER || x->map || x->texture;
        if (!same_descriptor(x, y) || strcmp(sb_value_text(x->number).text, sb_value_text(y->number).text) != 0 ||
            x->byte_offset != y->byte_offset || (has_buffer && !same_contents(a, b, x->buffer)) ||
            !same_arguments(a, &x->fields, b, &y->fields))
            return false;
    }
    return true;
}

static bool same_steps(const SbCell *a, SbCellSteps in_a, const SbCell *b, SbCellSteps in_b)
{
    for (size_t i = 0; i < in_a.count; i++) {
        const SbCellStep *x = &in_a.items[i], *y = &in_b.items[i];
        if (x->to.byte_offset != y->to.byte_offset || x->from.byte_offset != y->from.byte_offset ||
            x->size != y->size || x->value != y->value || !same_contents(a, b, x->to.buffer) ||
            (x->is_copy && !same_contents(a, b, x->from.buffer)))
            return false;
    }
    return true;
}

/* A setup may reach any of them. */
static bool same_held_pointers(const SbCell *a, const SbCell *b, size_t index)
{
    for (size_t i = 0; i < a->buffers[index].pointer_count; i++) {
        SbHeldPointer x = a->buffers[index].pointers[i], y = b->buffers[index].pointers[i];
        if (x.offset != y.offset || x.target_offset != y.target_offset || !same_contents(a, b, x.target))
            return false;
    }
    return true;
}

/* The shape of a setup launch is left out: it only spreads the same work, and inputs should not differ by cell. */
static bool same_setup(const SbCell *a, const SbCell *b)
{
    for (size_t i = 0; i < a->build->option_count; i++)
        if (strcmp(a->build->options[i], b->build->options[i]) != 0)
            return false;
    for (size_t i = 0; i < a->buffer_count; i++)
        if ((a->buffers[i].symbol && !same_contents(a, b, i)) || !same_held_pointers(a, b, i))
            return false;
    for (size_t i = 0; i < a->setup_count; i++)
        if (strcmp(a->setup[i].name, b->setup[i].name) != 0 || a->setup[i].repeat != b->setup[i].repeat ||
            !same_arguments(a, a->setup[i].arguments, b, b->setup[i].arguments) ||
            !same_steps(a, a->setup[i].before, b, b->setup[i].before) ||
            !same_steps(a, a->setup[i].after, b, b->setup[i].after))
            return false;
    return true;
}

static const char *place_text(SbPool *pool, const SbCell *cell)
{
    return sb_pool_printf(pool, "block %s, %s", sb_block_text(pool, cell->block), sb_sweep_text(pool, cell->sweep));
}

static bool compare_with_first(SbPool *pool, const SbCell *first, const SbCell *cell, SbJob *job, GError **error)
{
    job->setup_per_cell |= cell->setup_count && !same_setup(first, cell);
    for (size_t i = 0; i < cell->buffer_count; i++) {
        const SbBuffer *a = &first->buffers[i], *b = &cell->buffers[i];
        if (cell->sweep.count > 0 && a->output_count != b->output_count)
            return sb_fail(error, a->at,
                           "the output %s has %" PRIu64 " elements with %s, and %" PRIu64 " with %s; a sweep compares "
                           "parts of one size, so choose one with output: {offset: ..., count: ...}",
                           a->name, a->output_count, place_text(pool, first), b->output_count, place_text(pool, cell));
        if ((a->output_count == 0) != (b->output_count == 0))
            return sb_fail(error, a->at, "the output %s is empty with a block of %" PRIu64 ", but not with others",
                           a->name, sb_dim_volume(a->output_count ? cell->block : first->block));
    }
    return true;
}

/* The file and line stay in front. */
static void add_to_error(GError **error, const char *swept)
{
    if (!error || !*error)
        return;
    g_autofree char *message = (*error)->message;
    (*error)->message = g_strdup_printf("%s (with %s)", message, swept);
}

static bool plan_cell(SbCellScope *scope, const SbArch *arch, SbCell *cell)
{
    if (!decide_skip(scope, arch, cell))
        return false;
    if (cell->skipped)
        return true;
    if (!plan_contents(scope, &scope->variant->launches, cell) ||
        (cell->sweep.count > 0 && !list_params(scope, &cell->params, &cell->param_count)))
        return false;
    skip_if_device_lacks(scope, cell);
    return true;
}

static bool plan_cells(const SbCellScope *outer, const SbAxes *axes, SbJob *job)
{
    job->cell_count = axes->block_count * axes->combination_count * axes->arch_count;
    job->cells = SB_NEW(outer->pool, SbCell, job->cell_count);
    const SbCell *first = NULL;
    for (size_t i = 0; i < job->cell_count; i++) {
        const SbArch *arch = &axes->archs[i % axes->arch_count];
        size_t work = i / axes->arch_count;
        SbCell *cell = &job->cells[i];
        *cell = (SbCell){.block = axes->blocks[work / axes->combination_count],
                         .arch = arch->name,
                         .sweep = sb_sweep_combination(outer, work % axes->combination_count)};
        SbCellScope scope = sb_scope_for_cell(outer, cell);
        if (!plan_cell(&scope, arch, cell)) {
            if (cell->sweep.count > 0)
                add_to_error(scope.error, sb_sweep_text(scope.pool, cell->sweep));
            return false;
        }
        if (cell->skipped)
            continue;
        if (!(first ? compare_with_first(scope.pool, first, cell, job, scope.error)
                    : plan_from_first(&scope, cell, job)))
            return false;
        first = first ? first : cell;
    }
    return first ||
           sb_fail(outer->error, job->at, "no cell of the variant %s can run: %s", job->variant, job->cells[0].skipped);
}

SbJob *sb_plan(SbPool *pool, const SbExperiment *experiment, size_t variant, const SbOverrides *overrides,
               const SbDevice *device, GError **error)
{
    const SbVariant *spec = sb_experiment_variant(experiment, variant);
    SbJob *job = SB_NEW(pool, SbJob, 1);
    *job = (SbJob){
        .experiment = sb_experiment_name(experiment), .variant = spec->name, .at = spec->at, .policy = spec->policy};
    *SB_APPEND(pool, job->provenance.sources, job->provenance.source_count) = (SbSetting){
        sb_experiment_path(experiment), sb_pool_strdup(pool, sb_digest_text(sb_experiment_digest(experiment)).text)};

    SbCellScope scope = {.pool = pool, .variant = spec, .device = device, .error = error};
    SbAxes axes = {0};
    uint64_t source_size;
    return sb_file_size(spec->source.path, spec->source.at, &source_size, error) &&
                   sb_plan_matrix(&scope, overrides ? overrides : &(SbOverrides){0}, job, &axes) &&
                   plan_cells(&scope, &axes, job)
               ? job
               : NULL;
}
