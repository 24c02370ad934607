/* Where managed memory should lie: a device's ordinal in CUDA 12, and a location in CUDA 13. */
#pragma once

#include "entry.h"

typedef union {
    int device;
    CUmemLocation location;
} SbLocationOrDevice;

#if CUDA_VERSION >= 12030
static inline CUmemLocation sb_runtime_location(int device)
{
    return device == cudaCpuDeviceId ? (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_HOST}
                                     : (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device};
}
#endif
