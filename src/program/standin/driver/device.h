/* The simulated devices' limits. */
#pragma once

#include "program/standin/driver/call.h"

enum {
    SB_CU_WARP_SIZE = 32,
    SB_CU_MOST_BLOCK_THREADS = 1024,
    SB_CU_REGISTERS_PER_SM = 65536,
    SB_CU_DEFAULT_SHARED = 48 * 1024,
    SB_CU_TEXTURE_ALIGNMENT = 512,
    SB_CU_PITCH_ALIGNMENT = 32,
    SB_CU_GREATEST_PRIORITY = -5,
};

/* The attribute must exist. */
int sb_cu_device_attribute(CUdevice_attribute attribute);
