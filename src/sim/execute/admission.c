#include "sim/execute/admission.h"

#include "sim/execute/block.h"
#include "sim/execute/lanes.h"

enum {
    SMALL_WINDOW = 128,
    LARGE_WINDOW = 2048,
    FEWEST_BLOCKS = 3,
    MOST_USUAL_WARPS = 256,
    MOST_USUAL_BYTES = 32 << 20
};
/* The limits of a multiprocessor of compute capability 9.0. Its registers are split among four schedulers. */
enum {
    WARPS_PER_SM = SB_THREADS_PER_SM / SB_WARP_SIZE,
    SHARED_PER_SM = 228 * 1024,
    SHARED_UNIT = 128,
    DRIVERS_SHARED = 1024
};
enum { SCHEDULERS = 4, REGISTERS_PER_SCHEDULER = 16384, REGISTER_UNIT = 256, WHOLE_SM = 1 << 24 };

/* At least 1: whether a launch fits at all has been checked before. */
static uint32_t blocks_per_sm(const SbGrid *grid)
{
    uint64_t shared = grid->launch->shared + DRIVERS_SHARED, warps = WARPS_PER_SM;
    for (size_t i = SB_SHARED_RESERVED + 1; i < grid->decoded->shared_count; i++)
        shared += grid->decoded->shared[i].size;
    if (grid->registers)
        warps = MIN(warps, SCHEDULERS * (REGISTERS_PER_SCHEDULER /
                                         sb_align_up((uint64_t)grid->registers * SB_WARP_SIZE, REGISTER_UNIT)));
    return CLAMP(MIN(warps / sb_warps_per_block(grid), SHARED_PER_SM / sb_align_up(shared, SHARED_UNIT)), 1,
                 SB_BLOCKS_PER_SM);
}

static uint32_t usual_warps(const SbDecodedKernel *decoded)
{
    uint64_t bytes = (uint64_t)decoded->row_count * SB_ROW_SIZE + (uint64_t)decoded->stack_size * SB_WARP_SIZE;
    return MIN(MOST_USUAL_WARPS, MOST_USUAL_BYTES / bytes);
}

static GPtrArray *new_list(SbPool *pool)
{
    return sb_pool_own(pool, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

void sb_admission_open(SbGrid *grid, SbOccupancy *occupancy)
{
    SbSimDevice *device = grid->device;
    SbPool *pool = grid->arena->pool;
    uint32_t warps = sb_warps_per_block(grid);
    uint64_t blocks = sb_dim_volume(grid->launch->grid);
    SbAdmission *own = grid->admission = SB_NEW(pool, SbAdmission, 1);
    *own = (SbAdmission){occupancy,
                         new_list(pool),
                         new_list(pool),
                         .last_first = device->policy.samples && blocks > 1,
                         .capacity = SB_SM_COUNT * blocks_per_sm(grid),
                         .footprint = WHOLE_SM / blocks_per_sm(grid)};
    own->wanted =
        FEWEST_BLOCKS + (device->policy.samples ? 0 : sb_device_draw(device, usual_warps(grid->decoded) / warps));
    own->wanted = MIN(own->wanted, own->capacity);
    own->window_size = sb_device_draw(device, 2) ? SMALL_WINDOW : MIN(LARGE_WINDOW, own->capacity);
    own->window = SB_NEW(pool, uint64_t, MIN(own->window_size, blocks));
    own->longest_turn = 32 << sb_device_draw(device, 4);
}

static void end_block(SbBlock *block)
{
    SbAdmission *own = block->grid->admission;
    sb_block_end(block);
    block->is_resident = false;
    own->resident--;
    own->occupancy->used -= own->footprint;
}

void sb_admission_close(SbGrid *grid)
{
    const GPtrArray *blocks = grid->admission->blocks;
    for (size_t i = 0; i < blocks->len; i++)
        if (((SbBlock *)blocks->pdata[i])->is_resident)
            end_block(blocks->pdata[i]);
}

static uint64_t next_block(SbGrid *grid)
{
    SbAdmission *own = grid->admission;
    uint64_t started = grid->blocks_started, count = sb_dim_volume(grid->launch->grid);
    if (own->last_first && started == 0)
        return count - 1;
    started -= own->last_first;
    uint32_t at = started % own->window_size, size = MIN(own->window_size, count - own->last_first - (started - at));
    for (uint32_t i = 0; at == 0 && i < size; i++)
        own->window[i] = started + i;
    /* A sample keeps to the order of the grid, since neighbours are the likeliest to conflict. */
    uint32_t pick = at + (own->last_first ? 0 : sb_device_draw(grid->device, size - at));
    uint64_t index = own->window[pick];
    own->window[pick] = own->window[at];
    return index;
}

static bool another_fits(const SbGrid *grid)
{
    const SbAdmission *own = grid->admission;
    return sb_blocks_unstarted(grid) > 0 && own->occupancy->used + own->footprint <= (uint64_t)SB_SM_COUNT * WHOLE_SM;
}

void sb_admit_blocks(SbGrid *grid)
{
    SbAdmission *own = grid->admission;
    while (own->resident < own->wanted && another_fits(grid)) {
        GPtrArray *spare = own->spare_blocks;
        bool is_new = spare->len == 0;
        SbBlock *block = is_new ? sb_block_new(grid) : g_ptr_array_steal_index_fast(spare, spare->len - 1);
        if (!block)
            return;
        if (is_new)
            g_ptr_array_add(own->blocks, block);
        sb_block_start(block, sb_dim_at(grid->launch->grid, next_block(grid)), grid->blocks_started);
        block->is_resident = true;
        block->awake_warps = block->warp_count;
        for (uint32_t i = 0; i < block->warp_count; i++)
            sb_warp_make_runnable(&block->warps[i]);
        grid->blocks_started++;
        grid->device->watching = false;
        own->resident++;
        own->occupancy->used += own->footprint;
    }
}

bool sb_admit_more(SbGrid *grid)
{
    SbAdmission *own = grid->admission;
    if (own->wanted == own->capacity || !another_fits(grid))
        return false;
    own->wanted = MIN(own->wanted + own->wanted / 2, own->capacity);
    sb_admit_blocks(grid);
    return true;
}

void sb_retire_block(SbBlock *block)
{
    SbGrid *grid = block->grid;
    end_block(block);
    g_ptr_array_add(grid->admission->spare_blocks, block);
    if (++grid->blocks_finished == grid->device->policy.block_limit)
        sb_state_exhaust(&grid->device->state, sb_time_resource);
}
