/* The special registers that keep their value while a thread lives. */
#pragma once

#include <stdbool.h>

enum {
    SB_SREG_CTAID_X,
    SB_SREG_CTAID_Y,
    SB_SREG_CTAID_Z,
    SB_SREG_LOCAL_OWNER, /* no register of PTX's: see SB_LOCAL_OWNER_SHIFT */
    SB_SREG_SMID,
    SB_SREG_TID_X,
    SB_SREG_TID_Y,
    SB_SREG_TID_Z,
    SB_SREG_NTID_X,
    SB_SREG_NTID_Y,
    SB_SREG_NTID_Z,
    SB_SREG_NCTAID_X,
    SB_SREG_NCTAID_Y,
    SB_SREG_NCTAID_Z,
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
    SB_SREG_RESERVED_SHARED,
    SB_SREG_WORKSPACE_HIGH,
    SB_SREG_WORKSPACE_LOW,
    SB_SREG_ZERO,
    SB_SREG_ONE,
};

/* -1 if there is none of that name. */
int sb_special_find(const char *name);
/* Whether it differs between blocks. */
bool sb_special_varies(int special);
