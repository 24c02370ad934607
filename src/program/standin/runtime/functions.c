/* What can be asked and set of kernels, and libraries of them. */
#include "launch_config.h"
#include "registry.h"

/* Defines a function whose `status` may use `function`, which it looks up from its parameter `kernel`. */
#define WITH_FUNCTION(signature, status)                                    \
    SB_RUNTIME(signature, ({                                                \
                   CUfunction function;                                     \
                   int found = sb_runtime_find_function(kernel, &function); \
                   found ? found : (int)(status);                           \
               }))

static int get_attributes(struct cudaFuncAttributes *out, CUfunction function)
{
    if (!out)
        return cudaErrorInvalidValue;
    int shared, constant, local;
    *out = (struct cudaFuncAttributes){0};
    int *const targets[] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = &out->maxThreadsPerBlock,
        [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = &shared,
        [CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = &constant,
        [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = &local,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = &out->numRegs,
        [CU_FUNC_ATTRIBUTE_PTX_VERSION] = &out->ptxVersion,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = &out->binaryVersion,
        [CU_FUNC_ATTRIBUTE_CACHE_MODE_CA] = &out->cacheModeCA,
        [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = &out->maxDynamicSharedSizeBytes,
        [CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = &out->preferredShmemCarveout,
#if CUDART_VERSION >= 12010
        [CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET] = &out->clusterDimMustBeSet,
        [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = &out->requiredClusterWidth,
        [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT] = &out->requiredClusterHeight,
        [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH] = &out->requiredClusterDepth,
        [CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED] = &out->nonPortableClusterSizeAllowed,
        [CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE] = &out->clusterSchedulingPolicyPreference,
#endif
    };
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++)
        SB_RETURN_IF_FAILED(cuFuncGetAttribute(targets[i], (CUfunction_attribute)i, function));
    out->sharedSizeBytes = shared;
    out->constSizeBytes = constant;
    out->localSizeBytes = local;
    return cudaSuccess;
}

static int ask_about_clusters(CUresult (*ask)(int *, CUfunction, const CUlaunchConfig *), int *answer,
                              CUfunction function, const cudaLaunchConfig_t *config)
{
    if (!config)
        return cudaErrorInvalidValue;
    CUlaunchConfig converted = sb_runtime_launch_config(config);
    return ask(answer, function, &converted);
}

WITH_FUNCTION(cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel),
              get_attributes(attributes, function))
WITH_FUNCTION(cudaFuncSetAttribute(const void *kernel, enum cudaFuncAttribute attribute, int value),
              cuFuncSetAttribute(function, (CUfunction_attribute)attribute, value))
WITH_FUNCTION(cudaFuncSetCacheConfig(const void *kernel, enum cudaFuncCache config),
              cuFuncSetCacheConfig(function, (CUfunc_cache)config))
WITH_FUNCTION(cudaFuncSetSharedMemConfig(const void *kernel, enum cudaSharedMemConfig config),
              cuFuncSetSharedMemConfig(function, (CUsharedconfig)config))
WITH_FUNCTION(cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int threads,
                                                            size_t shared),
              cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared))
WITH_FUNCTION(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *kernel, int threads,
                                                                     size_t shared, unsigned flags),
              cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared, flags))
WITH_FUNCTION(cudaOccupancyAvailableDynamicSMemPerBlock(size_t *shared, const void *kernel, int blocks, int threads),
              cuOccupancyAvailableDynamicSMemPerBlock(shared, function, blocks, threads))
WITH_FUNCTION(cudaOccupancyMaxPotentialClusterSize(int *size, const void *kernel, const cudaLaunchConfig_t *config),
              ask_about_clusters(cuOccupancyMaxPotentialClusterSize, size, function, config))
WITH_FUNCTION(cudaOccupancyMaxActiveClusters(int *count, const void *kernel, const cudaLaunchConfig_t *config),
              ask_about_clusters(cuOccupancyMaxActiveClusters, count, function, config))
SB_RUNTIME(cudaGetFuncBySymbol(cudaFunction_t *function, const void *kernel),
           sb_runtime_find_function(kernel, function))
SB_RUNTIME_SYMBOL("cudaGetKernel", get_kernel(CUkernel *found, const void *kernel),
                  sb_runtime_find_kernel(kernel, found))

#if CUDART_VERSION >= 12040
WITH_FUNCTION(cudaFuncGetName(const char **name, const void *kernel), cuFuncGetName(name, function))
WITH_FUNCTION(cudaFuncGetParamInfo(const void *kernel, size_t index, size_t *offset, size_t *size),
              cuFuncGetParamInfo(function, index, offset, size))
#endif

#if CUDART_VERSION >= 12080
SB_RUNTIME(cudaLibraryLoadData(cudaLibrary_t *library, const void *code, enum cudaJitOption *jit_options,
                               void **jit_values, unsigned jit_count, enum cudaLibraryOption *options, void **values,
                               unsigned count),
           cuLibraryLoadData(library, code, (CUjit_option *)jit_options, jit_values, jit_count,
                             (CUlibraryOption *)options, values, count))
SB_RUNTIME(cudaLibraryLoadFromFile(cudaLibrary_t *library, const char *path, enum cudaJitOption *jit_options,
                                   void **jit_values, unsigned jit_count, enum cudaLibraryOption *options,
                                   void **values, unsigned count),
           cuLibraryLoadFromFile(library, path, (CUjit_option *)jit_options, jit_values, jit_count,
                                 (CUlibraryOption *)options, values, count))
SB_RUNTIME(cudaLibraryUnload(cudaLibrary_t library), cuLibraryUnload(library))
SB_RUNTIME(cudaLibraryGetKernel(cudaKernel_t *kernel, cudaLibrary_t library, const char *name),
           cuLibraryGetKernel(kernel, library, name))
SB_RUNTIME(cudaLibraryGetGlobal(void **address, size_t *size, cudaLibrary_t library, const char *name),
           cuLibraryGetGlobal((CUdeviceptr *)address, size, library, name))
SB_RUNTIME(cudaLibraryGetManaged(void **address, size_t *size, cudaLibrary_t library, const char *name),
           cuLibraryGetManaged((CUdeviceptr *)address, size, library, name))
SB_RUNTIME(cudaLibraryGetKernelCount(unsigned *count, cudaLibrary_t library), cuLibraryGetKernelCount(count, library))
SB_RUNTIME(cudaLibraryEnumerateKernels(cudaKernel_t *kernels, unsigned count, cudaLibrary_t library),
           cuLibraryEnumerateKernels(kernels, count, library))
SB_RUNTIME(cudaKernelSetAttributeForDevice(cudaKernel_t kernel, enum cudaFuncAttribute attribute, int value,
                                           int device),
           cuKernelSetAttribute((CUfunction_attribute)attribute, value, kernel, device))
#endif
