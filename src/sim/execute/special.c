#include "sim/execute/special.h"

#include "sim/decode/special.h"

static uint32_t axis(SbDim dim, int index)
{
    return index == 0 ? dim.x : index == 1 ? dim.y : dim.z;
}

static uint32_t lane_value(int special, const SbWarp *warp, unsigned lane)
{
    SbLanes own = sb_lane_bit(lane);
    switch (special) {
    case SB_SREG_LOCAL_OWNER:
        return sb_local_owner(warp, lane);
    case SB_SREG_LANEID:
        return lane;
    case SB_SREG_LANEMASK_EQ:
        return own;
    case SB_SREG_LANEMASK_LT:
        return own - 1;
    case SB_SREG_LANEMASK_LE:
        return own | (own - 1);
    case SB_SREG_LANEMASK_GT:
        return ~(own | (own - 1));
    default:
        return ~(own - 1);
    }
}

/* By counting, since a division for each lane would take most of a small launch's time. */
static void thread_indices(int index, const SbWarp *warp, uint32_t *values)
{
    SbDim block = warp->grid->launch->block, at = sb_dim_at(block, sb_thread_of(warp, 0));
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++) {
        values[lane] = axis(at, index);
        at.x = at.x + 1 < block.x ? at.x + 1 : 0;
        at.y += at.x == 0;
        at.z += at.y == block.y;
        at.y = at.y < block.y ? at.y : 0;
    }
}

static uint32_t warp_value(int special, const SbWarp *warp)
{
    const SbLaunch *launch = warp->grid->launch;
    const SbDecodedKernel *decoded = warp->grid->decoded;
    /* The driver gives a cooperative launch the word that grid.sync() counts in. */
    uint64_t workspace = warp->grid->workspace ? warp->grid->workspace->address : 0;
    if (special <= SB_SREG_CTAID_Z)
        return axis(warp->block->id, special - SB_SREG_CTAID_X);
    if (special >= SB_SREG_NTID_X && special <= SB_SREG_NCTAID_Z)
        return axis(special <= SB_SREG_NTID_Z ? launch->block : launch->grid, (special - SB_SREG_NTID_X) % 3);
    SbDim shape = sb_cluster_shape(launch);
    if (special >= SB_SREG_CLUSTERID_X && special <= SB_SREG_CLUSTERID_Z)
        return axis(warp->block->id, special - SB_SREG_CLUSTERID_X) / axis(shape, special - SB_SREG_CLUSTERID_X);
    if (special >= SB_SREG_NCLUSTERID_X && special <= SB_SREG_NCLUSTERID_Z)
        return axis(launch->grid, special - SB_SREG_NCLUSTERID_X) / axis(shape, special - SB_SREG_NCLUSTERID_X);
    if (special >= SB_SREG_CLUSTER_CTAID_X && special <= SB_SREG_CLUSTER_CTAID_Z)
        return axis(sb_dim_at(shape, warp->block->rank), special - SB_SREG_CLUSTER_CTAID_X);
    if (special >= SB_SREG_CLUSTER_NCTAID_X && special <= SB_SREG_CLUSTER_NCTAID_Z)
        return axis(shape, special - SB_SREG_CLUSTER_NCTAID_X);
    switch (special) {
    case SB_SREG_CLUSTER_CTARANK:
        return warp->block->rank;
    case SB_SREG_CLUSTER_NCTARANK:
        return sb_dim_volume(shape);
    case SB_SREG_IS_EXPLICIT_CLUSTER:
        return launch->cluster.x > 0;
    case SB_SREG_SHARED_BASE:
        return warp->block->rank << SB_RANK_SHIFT;
    case SB_SREG_SMID:
        return warp->block->serial % warp->block->grid->device->policy.sm_count;
    case SB_SREG_WARPID:
        return warp->index;
    case SB_SREG_NWARPID:
        return SB_THREADS_PER_SM / SB_WARP_SIZE;
    case SB_SREG_NSMID:
        return warp->block->grid->device->policy.sm_count;
    case SB_SREG_DYNAMIC_SHARED:
        return launch->shared;
    case SB_SREG_TOTAL_SHARED:
        return launch->shared + decoded->shared[sb_dynamic_shared(decoded)].offset -
               decoded->shared[SB_SHARED_RESERVED].size;
    case SB_SREG_RESERVED_SHARED:
        return sb_cluster_address(&warp->block->shared[SB_SHARED_RESERVED], 0);
    case SB_SREG_WORKSPACE_HIGH:
        return workspace >> 32;
    case SB_SREG_WORKSPACE_LOW:
        return (uint32_t)workspace;
    default:
        return special == SB_SREG_ONE;
    }
}

void sb_special_values(int special, const SbWarp *warp, uint32_t *values)
{
    if (special >= SB_SREG_TID_X && special <= SB_SREG_TID_Z)
        return thread_indices(special - SB_SREG_TID_X, warp, values);
    if (special == SB_SREG_LOCAL_OWNER || (special >= SB_SREG_LANEID && special <= SB_SREG_LANEMASK_GE)) {
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            values[lane] = lane_value(special, warp, lane);
        return;
    }
    uint32_t value = warp_value(special, warp);
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
        values[lane] = value;
}
