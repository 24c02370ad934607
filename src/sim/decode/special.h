/* The special registers that keep their value while a thread lives. */
#pragma once

#include <stdbool.h>

enum {
    SB_SREG_CTAID_X,
    SB_SREG_CTAID_Y,
    SB_SREG_CTAID_Z,
    SB_SREG_LOCAL_OWNER, /* no register of PTX's: see SB_LOCAL_OWNER_SHIFT */
    SB_SREG_SMID,
    SB_SREG_CLUSTERID_X,
    SB_SREG_CLUSTERID_Y,
    SB_SREG_CLUSTERID_Z,
    SB_SREG_CLUSTER_CTAID_X,
    SB_SREG_CLUSTER_CTAID_Y,
    SB_SREG_CLUSTER_CTAID_Z,
    SB_SREG_CLUSTER_CTARANK,
    SB_SREG_SHARED_BASE, /* no register of PTX's: see SB_RANK_SHIFT */
    SB_SREG_RESERVED_SHARED,
    SB_SREG_TID_X,
    SB_SREG_TID_Y,
    SB_SREG_TID_Z,
    SB_SREG_NTID_X,
    SB_SREG_NTID_Y,
    SB_SREG_NTID_Z,
    SB_SREG_NCTAID_X,
    SB_SREG_NCTAID_Y,
    SB_SREG_NCTAID_Z,
    SB_SREG_NCLUSTERID_X,
    SB_SREG_NCLUSTERID_Y,
    SB_SREG_NCLUSTERID_Z,
    SB_SREG_CLUSTER_NCTAID_X,
    SB_SREG_CLUSTER_NCTAID_Y,
    SB_SREG_CLUSTER_NCTAID_Z,
    SB_SREG_CLUSTER_NCTARANK,
    SB_SREG_IS_EXPLICIT_CLUSTER,
    SB_SREG_LANEID,
    SB_SREG_LANEMASK_EQ,
    SB_SREG_LANEMASK_LT,
    SB_SREG_LANEMASK_LE,
    SB_SREG_LANEMASK_GT,
    SB_SREG_LANEMASK_GE,
    SB_SREG_WARPID,
    SB_SREG_NWARPID,
    SB_SREG_NSMID,
    SB_SREG_DYNAMIC_SHARED,
    SB_SREG_TOTAL_SHARED,
    SB_SREG_WORKSPACE_HIGH,
    SB_SREG_WORKSPACE_LOW,
    SB_SREG_ZERO,
    SB_SREG_ONE,
};

/* -1 if there is none of that name. */
int sb_special_find(const char *name);
/* Whether it can differ between a block and the next one to have its storage, which has the same rank. */
bool sb_special_varies(int special);
