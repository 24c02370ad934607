#include "sim/execute/launch.h"

#include "sim/device/checker.h"

enum { WORKSPACE_SIZE = 8 };

SbGrid *sb_device_launch(SbSimDevice *device, const SbGridRequest *request)
{
    SbGrid *grid = g_new(SbGrid, 1);
    *grid = (SbGrid){device, request->module, request->decoded, request->launch,
                     .arena = sb_arena_new(&device->state, false)};
    g_ptr_array_add(device->grids, grid);
    SbPool *pool = grid->arena->pool;
    grid->block_count = sb_dim_volume(request->launch->grid);
    grid->registers = request->registers;
    grid->callers = request->callers;
    grid->caller_count = request->caller_count;
    grid->prerequisite = request->prerequisite;
    if (grid->prerequisite)
        grid->prerequisite->dependent = grid;
    grid->executed = request->executed ? request->executed : SB_NEW(pool, bool, request->decoded->op_count);
    grid->misused = SB_NEW(pool, bool, request->decoded->op_count);
    grid->params =
        (SbRegion){"the kernel's parameters", SB_SPACE_PARAM, .size = request->params_size, .arena = grid->arena,
                   .data = sb_pool_own(pool, g_memdup2(request->params, request->params_size), g_free)};
    if (request->launch->cooperative)
        grid->workspace =
            sb_memory_allocate(&device->memory, "the grid's barrier", SB_SPACE_GLOBAL, WORKSPACE_SIZE, NULL);
    for (size_t i = 0; i < request->predecessor_count; i++) {
        SbGrid *predecessor = request->predecessors[i];
        *SB_APPEND(pool, grid->predecessors, grid->predecessor_count) = predecessor;
        if (predecessor->state == SB_GRID_ENDED)
            continue;
        *SB_APPEND(predecessor->arena->pool, predecessor->successors, predecessor->successor_count) = grid;
        grid->predecessors_left++;
    }
    return grid;
}

void sb_device_synchronize(SbSimDevice *device)
{
    sb_device_run(device);
    SB_NOTIFY(device, on_synchronize);
    g_ptr_array_set_size(device->grids, 0);
}
