/* A block's storage, which serves one block after another. */
#include "sim/machine/observer.h"
#include "sim/machine/special.h"

static void set_preset(SbWarp *warp, const SbPreset *preset)
{
    uint32_t values[SB_WARP_SIZE];
    if (preset->special >= 0)
        sb_special_values(preset->special, warp, values);
    void *row = sb_row(warp->rows, preset->row);
    if (preset->special >= 0 && !preset->wide) {
        memcpy(row, values, sizeof values);
        return;
    }
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++) {
        if (preset->wide)
            ((uint64_t *)row)[lane] = preset->special >= 0 ? values[lane] : preset->value;
        else
            ((uint32_t *)row)[lane] = preset->value;
    }
}

static SbRegion scratch_region(SbMachine *machine, const char *name, SbSpace space, uint64_t size)
{
    return (SbRegion){.name = name,
                      .space = space,
                      .data = size ? sb_machine_allocate(machine, machine->launch_pool, size) : NULL,
                      .size = size,
                      .starts_undefined = true};
}

SbBlock *sb_block_new(SbMachine *machine)
{
    const SbProgram *program = machine->program;
    SbPool *pool = machine->launch_pool;
    SbBlock *block = SB_NEW(pool, SbBlock, 1);
    block->warp_count = (sb_dim_volume(machine->launch->block) + SB_WARP_SIZE - 1) / SB_WARP_SIZE;
    block->warps = SB_NEW(pool, SbWarp, block->warp_count);
    block->shared = SB_NEW(pool, SbRegion, program->shared_count);
    for (size_t i = 0; i < program->shared_count; i++)
        block->shared[i] = scratch_region(machine, program->shared[i].name, SB_SPACE_SHARED,
                                          i == SB_SHARED_DYNAMIC ? machine->launch->shared : program->shared[i].size);
    for (uint32_t i = 0; i < block->warp_count && machine->status == SB_RUNNING; i++) {
        SbWarp *warp = &block->warps[i];
        *warp = (SbWarp){.machine = machine, .block = block, .index = i};
        warp->rows = sb_machine_allocate(machine, pool, (uint64_t)program->row_count * SB_ROW_SIZE);
        warp->local =
            scratch_region(machine, "local memory", SB_SPACE_LOCAL, (uint64_t)program->stack_size * SB_WARP_SIZE);
        for (size_t j = 0; warp->rows && j < program->preset_count; j++)
            set_preset(warp, &program->presets[j]);
    }
    return machine->status == SB_RUNNING ? block : NULL;
}

static void soil(const SbMachine *machine, SbRegion *region)
{
    if (region->size > 0)
        memset(region->data, machine->garbage, region->size);
}

/* Registers keep what the last block left, as on hardware. */
static void start_warp(SbWarp *warp, uint32_t threads)
{
    const SbProgram *program = warp->machine->program;
    warp->live = warp->active = threads >= SB_WARP_SIZE ? SB_ALL_LANES : sb_lane_bit(threads) - 1;
    warp->pc = program->kernel->entry;
    warp->horizon = UINT32_MAX;
    warp->deferred = warp->waiting = warp->counted = 0;
    warp->patience = SB_PATIENCE;
    warp->traced = false;
    memset(warp->arrived, 0, sizeof warp->arrived);
    for (size_t i = 0; i < program->preset_count; i++)
        if (sb_special_varies(program->presets[i].special))
            set_preset(warp, &program->presets[i]);
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
        warp->stack_tops[lane] = program->kernel->frame_size;
    soil(warp->machine, &warp->local);
}

void sb_block_start(SbBlock *block, SbDim id, uint32_t serial)
{
    SbMachine *machine = block->warps->machine;
    block->id = id;
    block->serial = serial;
    block->live_warps = block->warp_count;
    memset(block->barriers, 0, sizeof block->barriers);
    block->busy_barriers = 0;
    for (size_t i = 0; i < machine->program->shared_count; i++)
        soil(machine, &block->shared[i]);
    for (uint32_t i = 0; i < block->warp_count; i++)
        start_warp(&block->warps[i], sb_dim_volume(machine->launch->block) - i * SB_WARP_SIZE);
    SB_NOTIFY(machine, on_block_start, block);
}

void sb_block_end(SbBlock *block)
{
    SB_NOTIFY(block->warps->machine, on_block_end, block);
    for (SbWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        SB_EACH_LANE (lane, warp->has_called)
            g_array_set_size(warp->frames[lane], 0);
    }
}
