#include "program/standin/driver/device.h"

#include <limits.h>
#include <stdio.h>

#define ATTRIBUTE(name) [CU_DEVICE_ATTRIBUTE_##name]

/* What is not listed is 0: a feature that the devices lack. */
static const int fixed_attributes[CU_DEVICE_ATTRIBUTE_MAX] = {
    ATTRIBUTE(MAX_THREADS_PER_BLOCK) = SB_CU_MOST_BLOCK_THREADS,
    ATTRIBUTE(MAX_BLOCK_DIM_X) = 1024,
    ATTRIBUTE(MAX_BLOCK_DIM_Y) = 1024,
    ATTRIBUTE(MAX_BLOCK_DIM_Z) = 64,
    ATTRIBUTE(MAX_GRID_DIM_X) = INT_MAX,
    ATTRIBUTE(MAX_GRID_DIM_Y) = 65535,
    ATTRIBUTE(MAX_GRID_DIM_Z) = 65535,
    ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK) = SB_CU_DEFAULT_SHARED,
    ATTRIBUTE(TOTAL_CONSTANT_MEMORY) = 65536,
    ATTRIBUTE(WARP_SIZE) = SB_CU_WARP_SIZE,
    ATTRIBUTE(MAX_PITCH) = INT_MAX,
    ATTRIBUTE(MAX_REGISTERS_PER_BLOCK) = SB_CU_REGISTERS_PER_SM,
    ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR) = SB_CU_REGISTERS_PER_SM,
    ATTRIBUTE(CLOCK_RATE) = 1000000,
    ATTRIBUTE(MEMORY_CLOCK_RATE) = 1000000,
    ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH) = 512,
    ATTRIBUTE(L2_CACHE_SIZE) = 4 << 20,
    ATTRIBUTE(MAX_PERSISTING_L2_CACHE_SIZE) = 2 << 20,
    ATTRIBUTE(MAX_ACCESS_POLICY_WINDOW_SIZE) = 128 << 20,
    ATTRIBUTE(ASYNC_ENGINE_COUNT) = 2,
    ATTRIBUTE(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO) = 2,
    ATTRIBUTE(MEM_SYNC_DOMAIN_COUNT) = 1,
    ATTRIBUTE(TEXTURE_ALIGNMENT) = SB_CU_TEXTURE_ALIGNMENT,
    ATTRIBUTE(SURFACE_ALIGNMENT) = SB_CU_TEXTURE_ALIGNMENT,
    ATTRIBUTE(TEXTURE_PITCH_ALIGNMENT) = SB_CU_PITCH_ALIGNMENT,

    ATTRIBUTE(GPU_OVERLAP) = 1,
    ATTRIBUTE(CAN_MAP_HOST_MEMORY) = 1,
    ATTRIBUTE(CONCURRENT_KERNELS) = 1,
    ATTRIBUTE(UNIFIED_ADDRESSING) = 1,
    ATTRIBUTE(CAN_TEX2D_GATHER) = 1,
    ATTRIBUTE(STREAM_PRIORITIES_SUPPORTED) = 1,
    ATTRIBUTE(GLOBAL_L1_CACHE_SUPPORTED) = 1,
    ATTRIBUTE(LOCAL_L1_CACHE_SUPPORTED) = 1,
    ATTRIBUTE(MANAGED_MEMORY) = 1,
    ATTRIBUTE(CONCURRENT_MANAGED_ACCESS) = 1,
    ATTRIBUTE(COMPUTE_PREEMPTION_SUPPORTED) = 1,
    ATTRIBUTE(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM) = 1,
    ATTRIBUTE(COOPERATIVE_LAUNCH) = 1,
    ATTRIBUTE(HOST_REGISTER_SUPPORTED) = 1,
    ATTRIBUTE(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) = 1,
    ATTRIBUTE(MEMORY_POOLS_SUPPORTED) = 1,
    ATTRIBUTE(CAN_USE_64_BIT_STREAM_MEM_OPS) = 1,
    ATTRIBUTE(CAN_USE_STREAM_WAIT_VALUE_NOR) = 1,

    ATTRIBUTE(MAXIMUM_TEXTURE1D_WIDTH) = 131072,
    ATTRIBUTE(MAXIMUM_TEXTURE2D_WIDTH) = 131072,
    ATTRIBUTE(MAXIMUM_TEXTURE2D_HEIGHT) = 65536,
    ATTRIBUTE(MAXIMUM_TEXTURE3D_WIDTH) = 16384,
    ATTRIBUTE(MAXIMUM_TEXTURE3D_HEIGHT) = 16384,
    ATTRIBUTE(MAXIMUM_TEXTURE3D_DEPTH) = 16384,
    ATTRIBUTE(MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE) = 8192,
    ATTRIBUTE(MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE) = 8192,
    ATTRIBUTE(MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE) = 32768,
    ATTRIBUTE(MAXIMUM_TEXTURE1D_LINEAR_WIDTH) = 1 << 28,
    ATTRIBUTE(MAXIMUM_TEXTURE2D_LINEAR_WIDTH) = 131072,
    ATTRIBUTE(MAXIMUM_TEXTURE2D_LINEAR_HEIGHT) = 65000,
    ATTRIBUTE(MAXIMUM_TEXTURE2D_LINEAR_PITCH) = 2097120,
    ATTRIBUTE(MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH) = 32768,
    ATTRIBUTE(MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH) = 32768,
    ATTRIBUTE(MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT) = 32768,
    ATTRIBUTE(MAXIMUM_TEXTURE2D_GATHER_WIDTH) = 32768,
    ATTRIBUTE(MAXIMUM_TEXTURE2D_GATHER_HEIGHT) = 32768,
    ATTRIBUTE(MAXIMUM_SURFACE1D_WIDTH) = 32768,
    ATTRIBUTE(MAXIMUM_SURFACE2D_WIDTH) = 131072,
    ATTRIBUTE(MAXIMUM_SURFACE2D_HEIGHT) = 65536,
    ATTRIBUTE(MAXIMUM_SURFACE3D_WIDTH) = 16384,
    ATTRIBUTE(MAXIMUM_SURFACE3D_HEIGHT) = 16384,
    ATTRIBUTE(MAXIMUM_SURFACE3D_DEPTH) = 16384,
    ATTRIBUTE(MAXIMUM_TEXTURE1D_LAYERED_WIDTH) = 32768,
    ATTRIBUTE(MAXIMUM_TEXTURE1D_LAYERED_LAYERS) = 2048,
    ATTRIBUTE(MAXIMUM_TEXTURE2D_LAYERED_WIDTH) = 32768,
    ATTRIBUTE(MAXIMUM_TEXTURE2D_LAYERED_HEIGHT) = 32768,
    ATTRIBUTE(MAXIMUM_TEXTURE2D_LAYERED_LAYERS) = 2048,
    ATTRIBUTE(MAXIMUM_TEXTURECUBEMAP_WIDTH) = 32768,
    ATTRIBUTE(MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH) = 32768,
    ATTRIBUTE(MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS) = 2046,
    ATTRIBUTE(MAXIMUM_SURFACE1D_LAYERED_WIDTH) = 32768,
    ATTRIBUTE(MAXIMUM_SURFACE1D_LAYERED_LAYERS) = 2048,
    ATTRIBUTE(MAXIMUM_SURFACE2D_LAYERED_WIDTH) = 32768,
    ATTRIBUTE(MAXIMUM_SURFACE2D_LAYERED_HEIGHT) = 32768,
    ATTRIBUTE(MAXIMUM_SURFACE2D_LAYERED_LAYERS) = 2048,
    ATTRIBUTE(MAXIMUM_SURFACECUBEMAP_WIDTH) = 32768,
    ATTRIBUTE(MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH) = 32768,
    ATTRIBUTE(MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS) = 2046,
#if CUDA_VERSION >= 12020
    ATTRIBUTE(NUMA_ID) = -1,
    ATTRIBUTE(HOST_NUMA_ID) = -1,
#endif
};

int sb_cu_device_attribute(CUdevice_attribute attribute)
{
    const SbDeviceFacts *facts = sb_standin_facts();
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return facts->arch / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return facts->arch % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return facts->sm_count;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
        return facts->threads_per_sm;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR:
        return facts->blocks_per_sm;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
        return facts->shared_per_sm;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
        return facts->shared_per_sm - facts->shared_reserved;
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK:
        return facts->shared_reserved;
    case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH:
    case CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED:
        return facts->arch >= 90;
    default:
        return fixed_attributes[attribute];
    }
}

/* Each device has a bus of its own. */
static int pci_bus(CUdevice device)
{
    return device + 1;
}

CUresult cuDriverGetVersion(int *version)
{
    REQUIRE(version);
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    ENTER();
    REQUIRE(count);
    *count = sb_standin_facts()->device_count;
    return CUDA_SUCCESS;
}

static CUresult check_query(const void *answer, CUdevice device)
{
    ENTER();
    REQUIRE(answer);
    return sb_cu_check_device(device);
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    TRY(check_query(device, ordinal));
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    TRY(check_query(value, device));
    REQUIRE(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
    *value = attribute == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID ? pci_bus(device) : sb_cu_device_attribute(attribute);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    TRY(check_query(name, device));
    REQUIRE(size > 0);
    snprintf(name, size, "samebits simulator sm_%u", sb_standin_facts()->arch);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    TRY(check_query(uuid, device));
    *uuid = (CUuuid){"samebits"};
    uuid->bytes[15] = (char)device;
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device)
{
    TRY(check_query(bytes, device));
    *bytes = sb_standin_facts()->memory;
    return CUDA_SUCCESS;
}

CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device)
{
    TRY(cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    return cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

CUresult cuDeviceGetPCIBusId(char *text, int size, CUdevice device)
{
    TRY(check_query(text, device));
    REQUIRE(size > 0);
    snprintf(text, size, "0000:%02X:00.0", pci_bus(device));
    return CUDA_SUCCESS;
}

/* The text is [domain:]bus:device[.function]. */
CUresult cuDeviceGetByPCIBusId(CUdevice *device, const char *text)
{
    ENTER();
    REQUIRE(device && text && strchr(text, ':'));
    const char *colon = strchr(text, ':');
    long bus = strtol(colon == strrchr(text, ':') ? text : colon + 1, NULL, 16);
    return cuDeviceGet(device, (int)(bus - pci_bus(0)));
}

CUresult cuDeviceGetExecAffinitySupport(int *supported, CUexecAffinityType type, CUdevice device)
{
    TRY(check_query(supported, device));
    REQUIRE(type < CU_EXEC_AFFINITY_TYPE_MAX);
    *supported = 0;
    return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer)
{
    TRY(check_query(can, device));
    TRY(sb_cu_check_device(peer));
    *can = device != peer;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetP2PAttribute(int *value, CUdevice_P2PAttribute attribute, CUdevice from, CUdevice to)
{
    TRY(check_query(value, from));
    TRY(sb_cu_check_device(to));
    REQUIRE_ELSE(from != to, CUDA_ERROR_INVALID_DEVICE);
    REQUIRE(attribute >= CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK &&
            attribute <= CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED + (CUDA_VERSION >= 13000));
    *value = attribute >= CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED &&
             attribute <= CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED;
    return CUDA_SUCCESS;
}
