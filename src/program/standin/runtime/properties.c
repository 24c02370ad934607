/* cudaDeviceProp, which CUDA 12 and 13 lay out differently. One list of its fields serves both. */
#include <stddef.h>
#include <string.h>

#include "caller.h"
#include "entry.h"

enum { SIZE_IN_12 = 1032, SIZE_IN_13 = 1008 };
_Static_assert(sizeof(struct cudaDeviceProp) == (CUDART_VERSION < 13000 ? SIZE_IN_12 : SIZE_IN_13), "a known layout");

typedef struct {
    CUdevice_attribute attribute;
    uint8_t size;
    uint8_t only_in; /* a major version; 0 for both */
} Field;

#define INT(name)                                  \
    {                                              \
        CU_DEVICE_ATTRIBUTE_##name, sizeof(int), 0 \
    }
#define SIZE(name)                                    \
    {                                                 \
        CU_DEVICE_ATTRIBUTE_##name, sizeof(size_t), 0 \
    }
#define INT_IN(major, name)                            \
    {                                                  \
        CU_DEVICE_ATTRIBUTE_##name, sizeof(int), major \
    }

/* In order, from sharedMemPerBlock on. */
static const Field fields[] = {
    SIZE(MAX_SHARED_MEMORY_PER_BLOCK),
    INT(MAX_REGISTERS_PER_BLOCK),
    INT(WARP_SIZE),
    SIZE(MAX_PITCH),
    INT(MAX_THREADS_PER_BLOCK),
    INT(MAX_BLOCK_DIM_X),
    INT(MAX_BLOCK_DIM_Y),
    INT(MAX_BLOCK_DIM_Z),
    INT(MAX_GRID_DIM_X),
    INT(MAX_GRID_DIM_Y),
    INT(MAX_GRID_DIM_Z),
    INT_IN(12, CLOCK_RATE),
    SIZE(TOTAL_CONSTANT_MEMORY),
    INT(COMPUTE_CAPABILITY_MAJOR),
    INT(COMPUTE_CAPABILITY_MINOR),
    SIZE(TEXTURE_ALIGNMENT),
    SIZE(TEXTURE_PITCH_ALIGNMENT),
    INT_IN(12, GPU_OVERLAP),
    INT(MULTIPROCESSOR_COUNT),
    INT_IN(12, KERNEL_EXEC_TIMEOUT),
    INT(INTEGRATED),
    INT(CAN_MAP_HOST_MEMORY),
    INT_IN(12, COMPUTE_MODE),
    INT(MAXIMUM_TEXTURE1D_WIDTH),
    INT(MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH),
    INT_IN(12, MAXIMUM_TEXTURE1D_LINEAR_WIDTH),
    INT(MAXIMUM_TEXTURE2D_WIDTH),
    INT(MAXIMUM_TEXTURE2D_HEIGHT),
    INT(MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH),
    INT(MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT),
    INT(MAXIMUM_TEXTURE2D_LINEAR_WIDTH),
    INT(MAXIMUM_TEXTURE2D_LINEAR_HEIGHT),
    INT(MAXIMUM_TEXTURE2D_LINEAR_PITCH),
    INT(MAXIMUM_TEXTURE2D_GATHER_WIDTH),
    INT(MAXIMUM_TEXTURE2D_GATHER_HEIGHT),
    INT(MAXIMUM_TEXTURE3D_WIDTH),
    INT(MAXIMUM_TEXTURE3D_HEIGHT),
    INT(MAXIMUM_TEXTURE3D_DEPTH),
    INT(MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE),
    INT(MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE),
    INT(MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE),
    INT(MAXIMUM_TEXTURECUBEMAP_WIDTH),
    INT(MAXIMUM_TEXTURE1D_LAYERED_WIDTH),
    INT(MAXIMUM_TEXTURE1D_LAYERED_LAYERS),
    INT(MAXIMUM_TEXTURE2D_LAYERED_WIDTH),
    INT(MAXIMUM_TEXTURE2D_LAYERED_HEIGHT),
    INT(MAXIMUM_TEXTURE2D_LAYERED_LAYERS),
    INT(MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH),
    INT(MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS),
    INT(MAXIMUM_SURFACE1D_WIDTH),
    INT(MAXIMUM_SURFACE2D_WIDTH),
    INT(MAXIMUM_SURFACE2D_HEIGHT),
    INT(MAXIMUM_SURFACE3D_WIDTH),
    INT(MAXIMUM_SURFACE3D_HEIGHT),
    INT(MAXIMUM_SURFACE3D_DEPTH),
    INT(MAXIMUM_SURFACE1D_LAYERED_WIDTH),
    INT(MAXIMUM_SURFACE1D_LAYERED_LAYERS),
    INT(MAXIMUM_SURFACE2D_LAYERED_WIDTH),
    INT(MAXIMUM_SURFACE2D_LAYERED_HEIGHT),
    INT(MAXIMUM_SURFACE2D_LAYERED_LAYERS),
    INT(MAXIMUM_SURFACECUBEMAP_WIDTH),
    INT(MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH),
    INT(MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS),
    SIZE(SURFACE_ALIGNMENT),
    INT(CONCURRENT_KERNELS),
    INT(ECC_ENABLED),
    INT(PCI_BUS_ID),
    INT(PCI_DEVICE_ID),
    INT(PCI_DOMAIN_ID),
    INT(TCC_DRIVER),
    INT(ASYNC_ENGINE_COUNT),
    INT(UNIFIED_ADDRESSING),
    INT_IN(12, MEMORY_CLOCK_RATE),
    INT(GLOBAL_MEMORY_BUS_WIDTH),
    INT(L2_CACHE_SIZE),
    INT(MAX_PERSISTING_L2_CACHE_SIZE),
    INT(MAX_THREADS_PER_MULTIPROCESSOR),
    INT(STREAM_PRIORITIES_SUPPORTED),
    INT(GLOBAL_L1_CACHE_SUPPORTED),
    INT(LOCAL_L1_CACHE_SUPPORTED),
    SIZE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
    INT(MAX_REGISTERS_PER_MULTIPROCESSOR),
    INT(MANAGED_MEMORY),
    INT(MULTI_GPU_BOARD),
    INT(MULTI_GPU_BOARD_GROUP_ID),
    INT(HOST_NATIVE_ATOMIC_SUPPORTED),
    INT_IN(12, SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO),
    INT(PAGEABLE_MEMORY_ACCESS),
    INT(CONCURRENT_MANAGED_ACCESS),
    INT(COMPUTE_PREEMPTION_SUPPORTED),
    INT(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM),
    INT(COOPERATIVE_LAUNCH),
    INT_IN(12, COOPERATIVE_MULTI_DEVICE_LAUNCH),
    SIZE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
    INT(PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES),
    INT(DIRECT_MANAGED_MEM_ACCESS_FROM_HOST),
    INT(MAX_BLOCKS_PER_MULTIPROCESSOR),
    INT(MAX_ACCESS_POLICY_WINDOW_SIZE),
    SIZE(RESERVED_SHARED_MEMORY_PER_BLOCK),
    INT(HOST_REGISTER_SUPPORTED),
    INT(SPARSE_CUDA_ARRAY_SUPPORTED),
    INT(READ_ONLY_HOST_REGISTER_SUPPORTED),
    INT(TIMELINE_SEMAPHORE_INTEROP_SUPPORTED),
    INT(MEMORY_POOLS_SUPPORTED),
    INT(GPU_DIRECT_RDMA_SUPPORTED),
    INT(GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS),
    INT(GPU_DIRECT_RDMA_WRITES_ORDERING),
    INT(MEMPOOL_SUPPORTED_HANDLE_TYPES),
    INT(DEFERRED_MAPPING_CUDA_ARRAY_SUPPORTED),
    INT(IPC_EVENT_SUPPORTED),
    INT(CLUSTER_LAUNCH),
    INT(UNIFIED_FUNCTION_POINTERS),
#if CUDA_VERSION >= 13000
    INT_IN(13, NUMA_CONFIG),
    INT_IN(13, NUMA_ID),
    INT_IN(13, MPS_ENABLED),
    INT_IN(13, HOST_NUMA_ID),
    INT_IN(13, GPU_PCI_DEVICE_ID),
    INT_IN(13, GPU_PCI_SUBSYSTEM_ID),
    INT_IN(13, HOST_NUMA_MULTINODE_IPC_SUPPORTED),
#endif
};

static int get_properties(void *properties, int device, int major)
{
    SB_RETURN_IF_FAILED(sb_runtime_check_major(major));
    if (!properties)
        return cudaErrorInvalidValue;
    union {
        struct cudaDeviceProp start; /* alike in both versions up to totalGlobalMem */
        char bytes[SIZE_IN_12];
    } all = {.bytes = {0}};
    SB_RETURN_IF_FAILED(cuDeviceGetName(all.start.name, sizeof all.start.name, device));
    SB_RETURN_IF_FAILED(cuDeviceGetUuid_v2(&all.start.uuid, device));
    SB_RETURN_IF_FAILED(cuDeviceTotalMem(&all.start.totalGlobalMem, device));

    size_t offset = offsetof(struct cudaDeviceProp, sharedMemPerBlock);
    for (const Field *field = fields; field < fields + sizeof fields / sizeof *fields; field++) {
        if (field->only_in && field->only_in != major)
            continue;
        int value;
        SB_RETURN_IF_FAILED(cuDeviceGetAttribute(&value, field->attribute, device));
        size_t wide = value;
        offset += -offset % field->size;
        memcpy(all.bytes + offset, field->size == sizeof value ? (void *)&value : &wide, field->size);
        offset += field->size;
    }
    memcpy(properties, all.bytes, major == 12 ? SIZE_IN_12 : SIZE_IN_13);
    return cudaSuccess;
}

cudaError_t properties_by_caller(void *properties, int device) __asm__("cudaGetDeviceProperties");
cudaError_t properties_in_12(void *properties, int device) __asm__("cudaGetDeviceProperties_v2");
SB_RUNTIME_WITHOUT_CONTEXT(properties_by_caller(void *properties, int device),
                           get_properties(properties, device, SB_CALLER_MAJOR))
SB_RUNTIME_WITHOUT_CONTEXT(properties_in_12(void *properties, int device), get_properties(properties, device, 12))
