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

static uint32_t cluster_size(const SbGrid *grid)
{
    return sb_dim_volume(sb_cluster_shape(grid->launch));
}

void sb_admission_open(SbGrid *grid, SbOccupancy *occupancy)
{
    SbSimDevice *device = grid->device;
    SbPool *pool = grid->arena->pool;
    uint32_t warps = sb_warps_per_block(grid);
    uint64_t clusters = grid->block_count / cluster_size(grid);
    SbAdmission *own = grid->admission = SB_NEW(pool, SbAdmission, 1);
    *own = (SbAdmission){occupancy,
                         sb_pool_new_list(pool, NULL),
                         sb_pool_new_list(pool, NULL),
                         .last_first = device->policy.samples && clusters > 1,
                         .capacity = (uint64_t)device->policy.sm_count * blocks_per_sm(grid),
                         .footprint = WHOLE_SM / blocks_per_sm(grid)};
    own->wanted =
        FEWEST_BLOCKS + (device->policy.samples ? 0 : sb_device_draw(device, usual_warps(grid->decoded) / warps));
    own->wanted = device->sharing ? 1 : MIN(own->wanted, own->capacity);
    own->window_size = sb_device_draw(device, 2) ? SMALL_WINDOW : MIN(LARGE_WINDOW, own->capacity);
    own->window_size /= cluster_size(grid);
    own->window = SB_NEW(pool, uint64_t, MIN(own->window_size, clusters));
    own->longest_turn = 32 << sb_device_draw(device, 4);
}

static void end_cluster(SbCluster *cluster)
{
    SbAdmission *own = cluster->blocks[0]->grid->admission;
    sb_cluster_end(cluster);
    cluster->is_resident = false;
    own->resident -= cluster->size;
    own->occupancy->used -= cluster->size * own->footprint;
}

void sb_admission_close(SbGrid *grid)
{
    const GPtrArray *clusters = grid->admission->clusters;
    for (size_t i = 0; i < clusters->len; i++)
        if (((SbCluster *)clusters->pdata[i])->is_resident)
            end_cluster(clusters->pdata[i]);
}

static uint64_t next_cluster(SbGrid *grid)
{
    SbAdmission *own = grid->admission;
    uint64_t started = grid->blocks_started / cluster_size(grid), count = grid->block_count / cluster_size(grid);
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

/* Returns the first block of the cluster whose turn it is. */
static SbDim take_cluster(SbGrid *grid)
{
    SbDim blocks = grid->launch->grid, shape = sb_cluster_shape(grid->launch);
    SbDim id = sb_dim_at((SbDim){blocks.x / shape.x, blocks.y / shape.y, blocks.z / shape.z},
                         grid->first_block / cluster_size(grid) + next_cluster(grid));
    grid->blocks_started += cluster_size(grid);
    return (SbDim){id.x * shape.x, id.y * shape.y, id.z * shape.z};
}

static bool another_fits(const SbGrid *grid)
{
    const SbAdmission *own = grid->admission;
    return sb_blocks_unstarted(grid) > 0 && own->occupancy->used + cluster_size(grid) * own->footprint <=
                                                (uint64_t)grid->device->policy.sm_count * WHOLE_SM;
}

void sb_admit_blocks(SbGrid *grid)
{
    SbAdmission *own = grid->admission;
    while (own->resident < own->wanted && another_fits(grid)) {
        GPtrArray *spare = own->spare_clusters;
        bool is_new = spare->len == 0;
        SbCluster *cluster = is_new ? sb_cluster_new(grid) : g_ptr_array_steal_index_fast(spare, spare->len - 1);
        if (!cluster)
            return;
        if (is_new)
            g_ptr_array_add(own->clusters, cluster);
        uint32_t serial = grid->first_block + grid->blocks_started;
        sb_cluster_start(cluster, take_cluster(grid), serial);
        cluster->is_resident = true;
        for (uint32_t rank = 0; rank < cluster->size; rank++) {
            SbBlock *block = cluster->blocks[rank];
            block->awake_warps = block->warp_count;
            for (uint32_t i = 0; i < block->warp_count; i++)
                sb_warp_make_runnable(&block->warps[i]);
        }
        grid->device->watching = false;
        own->resident += cluster->size;
        own->occupancy->used += cluster->size * own->footprint;
    }
}

bool sb_admit_more(SbGrid *grid)
{
    SbAdmission *own = grid->admission;
    if (grid->device->sharing || own->wanted == own->capacity || !another_fits(grid))
        return false;
    own->wanted = MIN(own->wanted + own->wanted / 2, own->capacity);
    sb_admit_blocks(grid);
    return true;
}

void sb_retire_cluster(SbCluster *cluster)
{
    SbGrid *grid = cluster->blocks[0]->grid;
    uint64_t limit = grid->device->policy.block_limit;
    end_cluster(cluster);
    g_ptr_array_add(grid->admission->spare_clusters, cluster);
    grid->blocks_finished += cluster->size;
    if (limit && grid->blocks_finished >= limit)
        sb_state_exhaust(&grid->device->state, sb_time_resource);
}

bool sb_cancel_cluster(SbGrid *grid, SbDim *first)
{
    if (sb_blocks_unstarted(grid) == 0)
        return false;
    *first = take_cluster(grid);
    grid->blocks_finished += cluster_size(grid);
    grid->blocks_triggered += cluster_size(grid);
    grid->device->triggered = true;
    return true;
}
