#include "sim/decode/special.h"

#include <glib.h>

static const struct {
    const char *name;
    int special;
    bool has_axes;
} specials[] = {
    {"%tid", SB_SREG_TID_X, true},
    {"%ntid", SB_SREG_NTID_X, true},
    {"%ctaid", SB_SREG_CTAID_X, true},
    {"%nctaid", SB_SREG_NCTAID_X, true},
    {"%clusterid", SB_SREG_CLUSTERID_X, true},
    {"%nclusterid", SB_SREG_NCLUSTERID_X, true},
    {"%cluster_ctaid", SB_SREG_CLUSTER_CTAID_X, true},
    {"%cluster_nctaid", SB_SREG_CLUSTER_NCTAID_X, true},
    {"%cluster_ctarank", SB_SREG_CLUSTER_CTARANK, false},
    {"%cluster_nctarank", SB_SREG_CLUSTER_NCTARANK, false},
    {"%is_explicit_cluster", SB_SREG_IS_EXPLICIT_CLUSTER, false},
    {"%laneid", SB_SREG_LANEID, false},
    {"%lanemask_eq", SB_SREG_LANEMASK_EQ, false},
    {"%lanemask_lt", SB_SREG_LANEMASK_LT, false},
    {"%lanemask_le", SB_SREG_LANEMASK_LE, false},
    {"%lanemask_gt", SB_SREG_LANEMASK_GT, false},
    {"%lanemask_ge", SB_SREG_LANEMASK_GE, false},
    {"%warpid", SB_SREG_WARPID, false},
    {"%nwarpid", SB_SREG_NWARPID, false},
    {"%smid", SB_SREG_SMID, false},
    {"%nsmid", SB_SREG_NSMID, false},
    {"%gridid", SB_SREG_ONE, false},
    {"%dynamic_smem_size", SB_SREG_DYNAMIC_SHARED, false},
    {"%total_smem_size", SB_SREG_TOTAL_SHARED, false},
    {"%reserved_smem_offset_1", SB_SREG_RESERVED_SHARED, false},
    {"%envreg1", SB_SREG_WORKSPACE_HIGH, false},
    {"%envreg2", SB_SREG_WORKSPACE_LOW, false},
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
            return specials[i].special + rest[1] - 'x';
    }
    return g_str_has_prefix(name, "%envreg") ? SB_SREG_ZERO : -1;
}

bool sb_special_varies(int special)
{
    return special >= SB_SREG_CTAID_X && special <= SB_SREG_CLUSTERID_Z;
}
