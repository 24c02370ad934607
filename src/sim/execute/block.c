#include "sim/execute/block.h"

#include "sim/decode/special.h"
#include "sim/device/checker.h"
#include "sim/execute/special.h"

SB_HOT static void set_preset(SbWarp *warp, const SbPreset *preset)
{
    uint32_t values[SB_WARP_SIZE] = {0};
    if (preset->special >= 0)
        sb_special_values(preset->special, warp, values);
    uint64_t constant =
        preset->value + (preset->variable ? warp->grid->module->variables[preset->variable->index]->address : 0);
    unsigned shift = preset->special == SB_SREG_LOCAL_OWNER ? SB_LOCAL_OWNER_SHIFT : 0;
    void *row = sb_row(warp->rows, preset->row);
    if (preset->wide)
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            ((uint64_t *)row)[lane] = constant + ((uint64_t)values[lane] << shift);
    else
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            ((uint32_t *)row)[lane] = (uint32_t)constant + values[lane];
}

static SbRegion scratch_region(const SbGrid *grid, const char *name, SbSpace space, uint64_t address, uint64_t size)
{
    return (SbRegion){name,
                      space,
                      address,
                      size,
                      size ? sb_arena_allocate(grid->arena, size) : NULL,
                      grid->arena,
                      .starts_undefined = true};
}

static SbBlock *new_block(SbGrid *grid, SbCluster *cluster, uint32_t rank)
{
    const SbDecodedKernel *decoded = grid->decoded;
    const SbRunState *state = &grid->device->state;
    SbPool *pool = grid->arena->pool;
    SbBlock *block = SB_NEW(pool, SbBlock, 1);
    block->grid = grid;
    block->cluster = cluster;
    block->rank = rank;
    block->warp_count = sb_warps_per_block(grid);
    block->warps = SB_NEW(pool, SbWarp, block->warp_count);
    block->shared = SB_NEW(pool, SbRegion, decoded->shared_count);
    for (size_t i = 0; i < decoded->shared_count; i++) {
        const SbSharedVariable *variable = &decoded->shared[i];
        block->shared[i] = scratch_region(grid, variable->name, SB_SPACE_SHARED, variable->offset,
                                          i == sb_dynamic_shared(decoded) ? grid->launch->shared : variable->size);
        block->shared[i].block = block;
    }
    if (decoded->uses_tensor_memory) {
        block->tensor_memory = SB_NEW(pool, SbTensorMemory, 1);
        block->tensor_memory->region =
            scratch_region(grid, "tensor memory", SB_SPACE_TENSOR, 0, SB_TMEM_CELLS * sizeof(uint32_t));
        block->tensor_memory->region.block = block;
    }
    for (uint32_t i = 0; i < block->warp_count && state->status == SB_RUNNING; i++) {
        SbWarp *warp = &block->warps[i];
        *warp = (SbWarp){.device = grid->device, .grid = grid, .block = block, .index = i};
        warp->rows = sb_arena_allocate(grid->arena, (uint64_t)decoded->row_count * SB_ROW_SIZE);
        warp->local =
            scratch_region(grid, "local memory", SB_SPACE_LOCAL, 0, (uint64_t)decoded->stack_size * SB_WARP_SIZE);
        for (size_t j = 0; warp->rows && j < decoded->preset_count; j++)
            set_preset(warp, &decoded->presets[j]);
    }
    return block;
}

SbCluster *sb_cluster_new(SbGrid *grid)
{
    SbCluster *cluster = SB_NEW(grid->arena->pool, SbCluster, 1);
    cluster->size = sb_dim_volume(sb_cluster_shape(grid->launch));
    for (uint32_t rank = 0; rank < cluster->size; rank++)
        cluster->blocks[rank] = new_block(grid, cluster, rank);
    return grid->device->state.status == SB_RUNNING ? cluster : NULL;
}

static void poison_region(const SbSimDevice *device, SbRegion *region)
{
    /* As a float: NaN, hugely negative, hugely positive, zero, ordinary. */
    static const uint8_t poisons[] = {0xff, 0xfe, 0x7e, 0x00, 0x3f};
    if (region->size > 0)
        memset(region->data, poisons[device->policy.number % G_N_ELEMENTS(poisons)], region->size);
}

/* Registers keep what the last block left, as on hardware. */
static void start_warp(SbWarp *warp, uint32_t threads)
{
    const SbDecodedKernel *decoded = warp->grid->decoded;
    warp->live = warp->active = threads >= SB_WARP_SIZE ? SB_ALL_LANES : sb_lane_bit(threads) - 1;
    warp->pc = decoded->kernel->entry;
    warp->reschedule_pc = UINT32_MAX;
    warp->deferred = warp->waiting = warp->counted = 0;
    warp->spin_budget = SB_SPIN_LIMIT;
    warp->traced = 0;
    warp->waits_as_one = false;
    warp->counters = (SbWarpCounters){0};
    memset(warp->arrived, 0, sizeof warp->arrived);
    for (size_t i = 0; i < decoded->preset_count; i++)
        if (sb_special_varies(decoded->presets[i].special))
            set_preset(warp, &decoded->presets[i]);
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
        warp->stack_tops[lane] = decoded->kernel->frame_size;
    poison_region(warp->device, &warp->local);
}

static void start_block(SbBlock *block, SbDim id, uint32_t serial)
{
    SbSimDevice *device = block->warps->device;
    block->id = id;
    block->serial = serial;
    block->live_warps = block->warp_count;
    memset(block->barriers, 0, sizeof block->barriers);
    block->busy_barriers = 0;
    block->has_triggered = false;
    if (block->tensor_memory) {
        *block->tensor_memory = (SbTensorMemory){block->tensor_memory->region, .largest = SB_TMEM_COLUMNS};
        poison_region(device, &block->tensor_memory->region);
    }
    for (size_t i = 0; i < block->grid->decoded->shared_count; i++)
        poison_region(device, &block->shared[i]);
    for (uint32_t i = 0; i < block->warp_count; i++)
        start_warp(&block->warps[i], sb_dim_volume(block->grid->launch->block) - i * SB_WARP_SIZE);
    SB_NOTIFY(device, on_block_start, block);
}

static void end_block(SbBlock *block)
{
    SB_NOTIFY(block->warps->device, on_block_end, block);
    for (SbWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        SB_EACH_LANE (lane, warp->has_called)
            g_array_set_size(warp->frames[lane], 0);
    }
}

void sb_cluster_start(SbCluster *cluster, SbDim first, uint32_t serial)
{
    const SbLaunch *launch = cluster->blocks[0]->grid->launch;
    cluster->live_blocks = cluster->size;
    cluster->live_threads = cluster->size * sb_dim_volume(launch->block);
    cluster->arrived_threads = 0;
    for (uint32_t rank = 0; rank < cluster->size; rank++) {
        SbDim within = sb_dim_at(sb_cluster_shape(launch), rank);
        start_block(cluster->blocks[rank], (SbDim){first.x + within.x, first.y + within.y, first.z + within.z},
                    serial + rank);
    }
}

void sb_cluster_end(SbCluster *cluster)
{
    for (uint32_t rank = 0; rank < cluster->size; rank++)
        end_block(cluster->blocks[rank]);
}
