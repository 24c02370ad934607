/* A cell's launches: their shapes, and their arguments' values. */
#include <inttypes.h>

#include "experiment/plan/scope.h"

enum { MOST_BLOCKS_X = INT32_MAX, MOST_BLOCKS_YZ = 65535, MOST_REPEATS = 1000000000 };

static bool plan_grid(SbCellScope *scope, const SbLaunchSpec *spec, SbLaunch *launch)
{
    bool covering = spec->threads.axes[0] != NULL;
    const SbDimSpec *extents = covering ? &spec->threads : &spec->grid;
    uint64_t grid[3] = {1, 1, 1}, block[3] = {launch->block.x, launch->block.y, launch->block.z};
    /* A single count is covered by whole blocks, whatever their shape. */
    if (!extents->axes[1])
        block[0] = sb_dim_volume(launch->block);
    for (size_t axis = 0; axis < 3; axis++) {
        if (!sb_scope_count(scope, extents->axes[axis], covering ? "threads" : "grid", 1, INT64_MAX, &grid[axis]))
            return false;
        if (covering)
            grid[axis] = (grid[axis] + block[axis] - 1) / block[axis];
        uint64_t most = axis == 0 ? MOST_BLOCKS_X : MOST_BLOCKS_YZ;
        if (grid[axis] > most)
            return sb_fail(scope->error, spec->at, "the grid has %" PRIu64 " blocks along %c; the limit is %" PRIu64,
                           grid[axis], "xyz"[axis], most);
    }
    launch->grid = (SbDim){grid[0], grid[1], grid[2]};
    return true;
}

static bool plan_cluster(SbCellScope *scope, const SbDimSpec *spec, SbLaunch *launch)
{
    if (!spec->axes[0])
        return true;
    uint64_t sizes[3] = {1, 1, 1};
    for (size_t axis = 0; axis < 3; axis++)
        if (!sb_scope_count(scope, spec->axes[axis], "cluster", 1, SB_MOST_CLUSTER_BLOCKS, &sizes[axis]))
            return false;
    launch->cluster = (SbDim){sizes[0], sizes[1], sizes[2]};
    return true;
}

bool sb_plan_pointer(SbCellScope *scope, const SbExpr *expr, const SbCell *cell, SbArgument *argument)
{
    int index = sb_scope_buffer(scope, sb_expr_leading_name(expr));
    if (index < 0)
        return sb_fail(scope->error, expr->at, "'%s' is not a buffer; write its name, or NAME + OFFSET", expr->text);
    const SbBuffer *buffer = &cell->buffers[index];
    argument->buffer = (uint32_t)index;
    SbCellScope offset_scope = *scope;
    offset_scope.pointer = buffer->name;
    SbValue value;
    SbInteger offset;
    if (!sb_scope_eval(&offset_scope, expr, &value))
        return false;
    if (!sb_value_whole(value, &offset) || offset < 0 || offset > buffer->count)
        return sb_fail(scope->error, expr->at, "in '%s': the offset %s is not within the %" PRIu64 " elements of %s",
                       expr->text, sb_value_text(value).text, buffer->count, buffer->name);
    argument->byte_offset = (int64_t)offset * sb_type_info(buffer->type)->size;
    return true;
}

bool sb_plan_extent(SbCellScope *scope, const SbArgument *argument, const char *what, uint64_t size, const SbCell *cell)
{
    const SbBuffer *buffer = &cell->buffers[argument->buffer];
    uint64_t available = sb_buffer_size(buffer) - (uint64_t)argument->byte_offset;
    return size <= available ||
           sb_fail(scope->error, argument->at, "%s spans %" PRIu64 " bytes, but %s has only %" PRIu64 "%s", what, size,
                   buffer->name, available, argument->byte_offset ? " from that offset" : "");
}

static bool plan_arguments(SbCellScope *scope, const SbArgumentSpec *specs, size_t count, const SbCell *cell,
                           SbArguments *arguments);

static bool plan_argument(SbCellScope *scope, const SbArgumentSpec *spec, const SbCell *cell, SbArgument *argument)
{
    *argument = (SbArgument){
        .at = spec->at, .text = "null", .name = spec->name, .has_type = spec->has_type, .type = spec->type};
    if (spec->grouping != SB_UNGROUPED) {
        static const SbArgumentKind kinds[] = {
            [SB_IN_ORDER] = SB_ARGUMENT_STRUCT, [SB_BY_NAME] = SB_ARGUMENT_NAMED, [SB_AS_LIST] = SB_ARGUMENT_LIST};
        argument->kind = kinds[spec->grouping];
        argument->text = spec->grouping == SB_AS_LIST ? "[...]" : "{struct: ...}";
        return plan_arguments(scope, spec->fields, spec->field_count, cell, &argument->fields);
    }
    if (spec->map) {
        argument->kind = SB_ARGUMENT_MAP;
        argument->text = "{tensor_map: ...}";
        return sb_plan_tensor_map(scope, spec->map, cell, argument);
    }
    if (spec->texture) {
        argument->kind = SB_ARGUMENT_TEXTURE;
        argument->text = spec->texture->is_surface ? "{surface: ...}" : "{texture: ...}";
        return sb_plan_texture(scope, spec->texture, cell, argument);
    }
    if (!spec->value)
        return true;
    argument->text = spec->value->text;
    if (sb_scope_buffer(scope, sb_expr_leading_name(spec->value)) >= 0) {
        argument->kind = SB_ARGUMENT_BUFFER;
        return sb_plan_pointer(scope, spec->value, cell, argument);
    }
    argument->kind = SB_ARGUMENT_NUMBER;
    if (!sb_scope_eval(scope, spec->value, &argument->number))
        return false;
    argument->decimal = argument->number.is_real && sb_scope_is_decimal(scope, spec->value);
    return true;
}

static bool plan_arguments(SbCellScope *scope, const SbArgumentSpec *specs, size_t count, const SbCell *cell,
                           SbArguments *arguments)
{
    *arguments = (SbArguments){SB_NEW(scope->pool, SbArgument, count), count};
    for (size_t i = 0; i < count; i++)
        if (!plan_argument(scope, &specs[i], cell, &arguments->items[i]))
            return false;
    return true;
}

static bool plan_launch(SbCellScope *scope, const SbLaunchSpec *spec, const SbCell *cell, SbLaunch *launch)
{
    SbArguments *arguments = SB_NEW(scope->pool, SbArguments, 1);
    *launch = (SbLaunch){
        .at = spec->at,
        .name = sb_scope_fill_in(scope, &spec->kernel),
        .block = cell->block,
        .repeat = 1,
        .cooperative = spec->cooperative,
        .dependent = spec->dependent,
        .arguments = arguments,
    };
    uint64_t shared = 0;
    if (!launch->name || (spec->block.axes[0] && !sb_scope_block(scope, &spec->block, &launch->block)) ||
        !plan_grid(scope, spec, launch) || !plan_cluster(scope, &spec->cluster, launch) ||
        !sb_scope_count(scope, spec->shared, "shared memory, in bytes,", 0, scope->device->shared_limit, &shared) ||
        !sb_scope_count(scope, spec->repeat, "repeat", 1, MOST_REPEATS, &launch->repeat))
        return false;
    launch->shared = (uint32_t)shared;
    return sb_plan_steps(scope, &spec->before, cell, &launch->before) &&
           plan_arguments(scope, spec->arguments, spec->argument_count, cell, arguments) &&
           sb_plan_steps(scope, &spec->after, cell, &launch->after);
}

bool sb_plan_launches(SbCellScope *scope, const SbLaunchSpecs *specs, const SbCell *cell, SbLaunch **launches,
                      size_t *count)
{
    *count = specs->count;
    *launches = SB_NEW(scope->pool, SbLaunch, specs->count);
    for (size_t i = 0; i < specs->count; i++)
        if (!plan_launch(scope, &specs->items[i], cell, &(*launches)[i]))
            return false;
    return true;
}
