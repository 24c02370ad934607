/* Kernels' attributes, and occupancy. */
#include <sys/param.h>

#include "program/standin/driver/device.h"
#include "program/standin/driver/function.h"
#include "program/standin/driver/launch.h"

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction handle)
{
    ENTER_FUNCTION(function, handle);
    REQUIRE(value && attribute < CU_FUNC_ATTRIBUTE_MAX);
    *value = sb_cu_function_attribute(function, attribute);
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value)
{
    ENTER_FUNCTION(function, handle);
    return sb_cu_function_set(function->format, &function->settings, attribute, value);
}

CUresult cuFuncSetCacheConfig(CUfunction handle, CUfunc_cache config)
{
    ENTER_FUNCTION(function, handle);
    REQUIRE(config <= CU_FUNC_CACHE_PREFER_EQUAL);
    return CUDA_SUCCESS;
}

CUresult cuFuncSetSharedMemConfig(CUfunction handle, CUsharedconfig config)
{
    ENTER_FUNCTION(function, handle);
    REQUIRE(config <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
    return CUDA_SUCCESS;
}

CUresult cuFuncGetModule(CUmodule *module, CUfunction handle)
{
    ENTER_FUNCTION(function, handle);
    REQUIRE(module);
    *module = function->module->object.handle;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12030
CUresult cuFuncGetName(const char **name, CUfunction handle)
{
    ENTER_FUNCTION(function, handle);
    REQUIRE(name);
    *name = function->name;
    return CUDA_SUCCESS;
}
#endif

#if CUDA_VERSION >= 12040
CUresult cuFuncGetParamInfo(CUfunction handle, size_t index, size_t *offset, size_t *size)
{
    ENTER_FUNCTION(function, handle);
    REQUIRE(offset && index < function->format->param_count);
    *offset = function->format->params[index].offset;
    if (size)
        *size = function->format->params[index].size;
    return CUDA_SUCCESS;
}

CUresult cuFuncLoad(CUfunction handle)
{
    ENTER_FUNCTION(function, handle);
    return CUDA_SUCCESS;
}

CUresult cuFuncIsLoaded(CUfunctionLoadingState *state, CUfunction handle)
{
    REQUIRE(state);
    *state = CU_FUNCTION_LOADING_STATE_LOADED;
    return cuFuncLoad(handle);
}
#endif

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, CUfunction handle, int threads,
                                                              size_t shared, unsigned flags)
{
    ENTER_FUNCTION(function, handle);
    REQUIRE(blocks && threads > 0 && flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    *blocks = sb_cu_blocks_per_sm(function, threads, shared);
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction handle, int threads, size_t shared)
{
    return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, handle, threads, shared, 0);
}

/* The largest block of those that keep the most threads resident. `shared_for` is called without the lock. */
CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid, int *block, CUfunction handle,
                                                   CUoccupancyB2DSize shared_for, size_t shared, int limit,
                                                   unsigned flags)
{
    int most, best = 0;
    TRY(cuFuncGetAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, handle));
    REQUIRE(grid && block && limit >= 0);
    *grid = *block = 0;
    for (int threads = limit ? MIN(limit, most) : most; threads > 0;
         threads = (threads - 1) / SB_CU_WARP_SIZE * SB_CU_WARP_SIZE) {
        int blocks;
        TRY(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, handle, threads,
                                                                 shared_for ? shared_for(threads) : shared, flags));
        if (blocks * threads > best) {
            best = blocks * threads;
            *block = threads;
            *grid = blocks * sb_standin_facts()->sm_count;
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction handle, CUoccupancyB2DSize shared_for,
                                          size_t shared, int limit)
{
    return cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, handle, shared_for, shared, limit, 0);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t *shared, CUfunction handle, int blocks, int threads)
{
    ENTER_FUNCTION(function, handle);
    REQUIRE(shared && blocks > 0 && threads > 0 && sb_cu_blocks_per_sm(function, threads, 0) >= (uint32_t)blocks);
    *shared = 0;
    for (size_t step = 1 << 20; step; step /= 2)
        if (sb_cu_blocks_per_sm(function, threads, *shared + step) >= (uint32_t)blocks)
            *shared += step;
    return CUDA_SUCCESS;
}

static uint32_t resident_blocks(const SbCuFunction *function, const CUlaunchConfig *config)
{
    uint64_t threads = (uint64_t)config->blockDimX * config->blockDimY * config->blockDimZ;
    return sb_cu_blocks_per_sm(function, threads, config->sharedMemBytes) * sb_standin_facts()->sm_count;
}

CUresult cuOccupancyMaxPotentialClusterSize(int *size, CUfunction handle, const CUlaunchConfig *config)
{
    ENTER_FUNCTION(function, handle);
    REQUIRE(size && config);
    const uint32_t *required = function->format->required_cluster;
    uint32_t most = required[0] ? required[0] * required[1] * required[2] : sb_cu_most_cluster_blocks(function);
    *size = resident_blocks(function, config) || !config->blockDimX ? most : 0;
    return CUDA_SUCCESS;
}

/* A cluster that can be launched is resident even on a device with fewer SMs than it has blocks. */
CUresult cuOccupancyMaxActiveClusters(int *count, CUfunction handle, const CUlaunchConfig *config)
{
    ENTER_FUNCTION(function, handle);
    REQUIRE(count && config);
    SbCuLaunch launch = {0};
    TRY(sb_cu_launch_configure(&launch, config));
    uint32_t cluster[3];
    TRY(sb_cu_launch_cluster(&launch, function, cluster));
    REQUIRE_ELSE(cluster[0], CUDA_ERROR_INVALID_CLUSTER_SIZE);
    uint32_t blocks = resident_blocks(function, config);
    *count = blocks ? MAX(blocks / (cluster[0] * cluster[1] * cluster[2]), 1) : 0;
    return CUDA_SUCCESS;
}
