/* A cell's buffers: their sizes, and the recipes for their contents. */
#include <inttypes.h>

#include "experiment/plan/lengths.h"
#include "experiment/plan/recipe.h"

static const char *size_text(SbPool *pool, uint64_t bytes)
{
    return sb_pool_own(pool, g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS), g_free);
}

static const char *memory_advice(const SbCellScope *scope)
{
    return scope->device->simulated ? "; sim: {params: {...}} gives the simulator a smaller size" : "";
}

static const SbArrayFile *open_array(SbCellScope *scope, SbFileSpec spec, const SbType *type)
{
    SbArrayFile *file = SB_NEW(scope->pool, SbArrayFile, 1);
    return sb_array_open(file, spec.path, type, spec.at, scope->error) ? file : NULL;
}

static bool plan_size(SbCellScope *scope, const SbBufferSpec *spec, SbBuffer *buffer, SbRecipe *recipe)
{
    if (spec->file.path) {
        recipe->file = open_array(scope, spec->file, spec->has_type ? &spec->type : NULL);
        if (!recipe->file)
            return false;
        buffer->type = recipe->file->type;
        buffer->count = recipe->file->count;
    }
    const char *what = sb_pool_printf(scope->pool, "the count of %s", spec->name);
    if (!sb_scope_count(scope, spec->count, what, 0, UINT64_MAX / 8, &buffer->count))
        return false;
    /* A smaller size for the simulator takes the file's first elements. */
    if (recipe->file && (scope->reduced ? recipe->file->count < buffer->count : recipe->file->count != buffer->count))
        return sb_fail(scope->error, spec->file.at, "%s holds %" PRIu64 " elements, but %s is %" PRIu64,
                       spec->file.path, recipe->file->count, what, buffer->count);
    if (sb_buffer_size(buffer) > scope->device->memory)
        return sb_fail(scope->error, spec->at, "the buffer %s takes %s, more than the %s of memory on %s%s", spec->name,
                       size_text(scope->pool, sb_buffer_size(buffer)), size_text(scope->pool, scope->device->memory),
                       scope->device->name, memory_advice(scope));
    return true;
}

static bool plan_contents(SbCellScope *scope, const SbBufferSpec *spec, SbBuffer *buffer, SbRecipe *recipe)
{
    g_autofree char *contents = NULL;
    if (spec->init) {
        recipe->init = sb_expr_bind(scope->pool, spec->init, &scope->base, scope->error);
        if (!recipe->init)
            return false;
        contents = sb_expr_key(recipe->init);
    }
    recipe->key = sb_pool_printf(scope->pool, "%s %" PRIu64 " %s", spec->name, buffer->count, contents ? contents : "");
    if (recipe->init && !sb_expr_varies(recipe->init)) {
        buffer->fill = SB_FILL_CONSTANT;
        return sb_recipe_element(recipe->init, &(SbInitScope){0}, spec->name, buffer->type, &buffer->constant,
                                 scope->error);
    }
    buffer->fill = recipe->init || recipe->file ? SB_FILL_DATA
                   : spec->pointer_count > 0    ? SB_FILL_CONSTANT
                                                : SB_FILL_POISON;
    return true;
}

static bool plan_tolerance(SbCellScope *scope, const SbBufferSpec *spec, SbBuffer *buffer)
{
    const SbToleranceSpec *stated = spec->tolerance;
    if (!stated && sb_type_is_float(buffer->type))
        stated = scope->variant->tolerance;
    buffer->has_tolerance = stated != NULL;
    return !stated || (sb_scope_amount(scope, stated->atol, "atol", &buffer->tolerance.atol) &&
                       sb_scope_amount(scope, stated->rtol, "rtol", &buffer->tolerance.rtol) &&
                       sb_scope_count(scope, stated->ulp, "ulp", 0, UINT64_MAX, &buffer->tolerance.ulp));
}

static bool plan_expected(SbCellScope *scope, const SbBufferSpec *spec, const SbBuffer *buffer, SbRecipe *recipe)
{
    const SbArrayFile *file = open_array(scope, spec->expected, &buffer->type);
    if (!file)
        return false;
    recipe->expected = file;
    return file->count == buffer->output_count || file->count == buffer->count ||
           (spec->length && file->count < buffer->output_count) ||
           sb_fail(scope->error, file->at, "%s holds %" PRIu64 " elements, but the output %s has %" PRIu64, file->path,
                   file->count, spec->name, buffer->output_count);
}

static bool plan_output(SbCellScope *scope, const SbBufferSpec *spec, SbBuffer *buffer, SbRecipe *recipe)
{
    if (!sb_scope_count(scope, spec->output_offset, sb_pool_printf(scope->pool, "the output offset of %s", spec->name),
                        0, buffer->count, &buffer->output_offset))
        return false;
    buffer->output_count = buffer->count - buffer->output_offset;
    buffer->any_order = spec->any_order;
    const char *what = sb_pool_printf(scope->pool, "the output count of %s", spec->name);
    /* A file holds the answer for the full size, which says nothing of a smaller one. */
    bool expected = spec->expected.path && !scope->reduced;
    return sb_scope_count(scope, spec->output_count, what, 0, buffer->output_count, &buffer->output_count) &&
           plan_tolerance(scope, spec, buffer) && (!expected || plan_expected(scope, spec, buffer, recipe));
}

bool sb_plan_buffers(SbCellScope *scope, SbCell *cell)
{
    const SbVariant *variant = scope->variant;
    cell->buffer_count = variant->buffer_count;
    cell->buffers = SB_NEW(scope->pool, SbBuffer, cell->buffer_count);
    uint64_t total = 0;
    bool compared = false, declared = false;
    for (size_t i = 0; i < cell->buffer_count; i++) {
        const SbBufferSpec *spec = &variant->buffers[i];
        SbRecipe *recipe = SB_NEW(scope->pool, SbRecipe, 1);
        SbBuffer *buffer = &cell->buffers[i];
        *buffer = (SbBuffer){
            .name = spec->name, .at = spec->at, .type = spec->type, .symbol = spec->symbol, .recipe = recipe};
        if (!plan_size(scope, spec, buffer, recipe) || !plan_contents(scope, spec, buffer, recipe) ||
            (spec->output && !plan_output(scope, spec, buffer, recipe)))
            return false;
        if (__builtin_add_overflow(total, sb_buffer_size(buffer), &total) || total > scope->device->memory)
            return sb_fail(scope->error, spec->at, "with %s the buffers take %s, more than the %s of memory on %s%s",
                           spec->name, size_text(scope->pool, total), size_text(scope->pool, scope->device->memory),
                           scope->device->name, memory_advice(scope));
        declared |= spec->output;
        compared |= buffer->output_count > 0;
    }
    if (!sb_plan_lengths(scope, cell) || !sb_plan_held_pointers(scope, cell))
        return false;
    return compared || sb_fail(scope->error, variant->at, "the variant %s has %s, so nothing would be checked%s",
                               variant->name, declared ? "only empty outputs" : "no output buffer",
                               declared ? "" : "; mark one with output: true");
}
