#include "sim/machine/special.h"

enum {
    CTAID_X,
    CTAID_Y,
    CTAID_Z,
    SMID,
    TID_X,
    TID_Y,
    TID_Z,
    NTID_X,
    NTID_Y,
    NTID_Z,
    NCTAID_X,
    NCTAID_Y,
    NCTAID_Z,
    LANEID,
    LANEMASK_EQ,
    LANEMASK_LT,
    LANEMASK_LE,
    LANEMASK_GT,
    LANEMASK_GE,
    WARPID,
    NWARPID,
    NSMID,
    DYNAMIC_SHARED,
    TOTAL_SHARED,
    RESERVED_SHARED,
    WORKSPACE_HIGH,
    WORKSPACE_LOW,
    ZERO,
    ONE,
};

/* Every block is a cluster of its own. */
static const struct {
    const char *name;
    int special;
    bool has_axes, per_axis;
} specials[] = {
    {"%tid", TID_X, true, true},
    {"%ntid", NTID_X, true, true},
    {"%ctaid", CTAID_X, true, true},
    {"%nctaid", NCTAID_X, true, true},
    {"%clusterid", CTAID_X, true, true},
    {"%nclusterid", NCTAID_X, true, true},
    {"%cluster_ctaid", ZERO, true, false},
    {"%cluster_nctaid", ONE, true, false},
    {"%cluster_ctarank", ZERO, false, false},
    {"%cluster_nctarank", ONE, false, false},
    {"%is_explicit_cluster", ZERO, false, false},
    {"%laneid", LANEID, false, false},
    {"%lanemask_eq", LANEMASK_EQ, false, false},
    {"%lanemask_lt", LANEMASK_LT, false, false},
    {"%lanemask_le", LANEMASK_LE, false, false},
    {"%lanemask_gt", LANEMASK_GT, false, false},
    {"%lanemask_ge", LANEMASK_GE, false, false},
    {"%warpid", WARPID, false, false},
    {"%nwarpid", NWARPID, false, false},
    {"%smid", SMID, false, false},
    {"%nsmid", NSMID, false, false},
    {"%gridid", ONE, false, false},
    {"%dynamic_smem_size", DYNAMIC_SHARED, false, false},
    {"%total_smem_size", TOTAL_SHARED, false, false},
    {"%reserved_smem_offset_1", RESERVED_SHARED, false, false},
    {"%envreg1", WORKSPACE_HIGH, false, false},
    {"%envreg2", WORKSPACE_LOW, false, false},
};

int sb_special_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(specials); i++) {
        if (!g_str_has_prefix(name, specials[i].name))
            continue;
        const char *rest = name + strlen(specials[i].name);
        if (!specials[i].has_axes && !*rest)
            return specials[i].special;
        if (specials[i].has_axes && rest[0] == '.' && rest[1] >= 'x' && rest[1] <= 'z' && !rest[2])
            return specials[i].special + (specials[i].per_axis ? rest[1] - 'x' : 0);
    }
    return g_str_has_prefix(name, "%envreg") ? ZERO : -1;
}

bool sb_special_varies(int special)
{
    return special >= CTAID_X && special <= SMID;
}

static uint32_t axis(SbDim dim, int index)
{
    return index == 0 ? dim.x : index == 1 ? dim.y : dim.z;
}

static uint32_t lane_value(int special, const SbWarp *warp, unsigned lane)
{
    SbLanes own = sb_lane_bit(lane);
    switch (special) {
    case LANEID:
        return lane;
    case LANEMASK_EQ:
        return own;
    case LANEMASK_LT:
        return own - 1;
    case LANEMASK_LE:
        return own | (own - 1);
    case LANEMASK_GT:
        return ~(own | (own - 1));
    case LANEMASK_GE:
        return ~(own - 1);
    default:
        return axis(sb_dim_at(warp->machine->launch->block, sb_thread_of(warp, lane)), special - TID_X);
    }
}

static uint32_t warp_value(int special, const SbWarp *warp)
{
    const SbLaunch *launch = warp->machine->launch;
    /* The driver gives a cooperative launch the word that grid.sync() counts in. */
    uint64_t workspace = launch->cooperative ? sb_window_base(SB_WINDOW_GRID) : 0;
    if (special <= CTAID_Z)
        return axis(warp->block->id, special - CTAID_X);
    if (special >= NTID_X && special <= NCTAID_Z)
        return axis(special <= NTID_Z ? launch->block : launch->grid, (special - NTID_X) % 3);
    switch (special) {
    case SMID:
        return warp->block->serial % SB_SM_COUNT;
    case WARPID:
        return warp->index;
    case NWARPID:
        return SB_THREADS_PER_SM / SB_WARP_SIZE;
    case NSMID:
        return SB_SM_COUNT;
    case DYNAMIC_SHARED:
        return launch->shared;
    case TOTAL_SHARED:
        return launch->shared + warp->machine->cell->code->kernels[launch->kernel].static_shared;
    case RESERVED_SHARED:
        return sb_shared_base(SB_SHARED_RESERVED);
    case WORKSPACE_HIGH:
        return workspace >> 32;
    case WORKSPACE_LOW:
        return (uint32_t)workspace;
    default:
        return special == ONE;
    }
}

void sb_special_values(int special, const SbWarp *warp, uint32_t *values)
{
    if ((special >= TID_X && special <= TID_Z) || (special >= LANEID && special <= LANEMASK_GE)) {
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            values[lane] = lane_value(special, warp, lane);
        return;
    }
    uint32_t value = warp_value(special, warp);
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
        values[lane] = value;
}
