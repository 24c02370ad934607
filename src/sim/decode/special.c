#include "sim/decode/special.h"

#include <glib.h>

/* Every block is a cluster of its own. */
static const struct {
    const char *name;
    int special;
    bool has_axes, per_axis;
} specials[] = {
    {"%tid", SB_SREG_TID_X, true, true},
    {"%ntid", SB_SREG_NTID_X, true, true},
    {"%ctaid", SB_SREG_CTAID_X, true, true},
    {"%nctaid", SB_SREG_NCTAID_X, true, true},
    {"%clusterid", SB_SREG_CTAID_X, true, true},
    {"%nclusterid", SB_SREG_NCTAID_X, true, true},
    {"%cluster_ctaid", SB_SREG_ZERO, true, false},
    {"%cluster_nctaid", SB_SREG_ONE, true, false},
    {"%cluster_ctarank", SB_SREG_ZERO, false, false},
    {"%cluster_nctarank", SB_SREG_ONE, false, false},
    {"%is_explicit_cluster", SB_SREG_ZERO, false, false},
    {"%laneid", SB_SREG_LANEID, false, false},
    {"%lanemask_eq", SB_SREG_LANEMASK_EQ, false, false},
    {"%lanemask_lt", SB_SREG_LANEMASK_LT, false, false},
    {"%lanemask_le", SB_SREG_LANEMASK_LE, false, false},
    {"%lanemask_gt", SB_SREG_LANEMASK_GT, false, false},
    {"%lanemask_ge", SB_SREG_LANEMASK_GE, false, false},
    {"%warpid", SB_SREG_WARPID, false, false},
    {"%nwarpid", SB_SREG_NWARPID, false, false},
    {"%smid", SB_SREG_SMID, false, false},
    {"%nsmid", SB_SREG_NSMID, false, false},
    {"%gridid", SB_SREG_ONE, false, false},
    {"%dynamic_smem_size", SB_SREG_DYNAMIC_SHARED, false, false},
    {"%total_smem_size", SB_SREG_TOTAL_SHARED, false, false},
    {"%reserved_smem_offset_1", SB_SREG_RESERVED_SHARED, false, false},
    {"%envreg1", SB_SREG_WORKSPACE_HIGH, false, false},
    {"%envreg2", SB_SREG_WORKSPACE_LOW, false, false},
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
    return g_str_has_prefix(name, "%envreg") ? SB_SREG_ZERO : -1;
}

bool sb_special_varies(int special)
{
    return special >= SB_SREG_CTAID_X && special <= SB_SREG_SMID;
}
