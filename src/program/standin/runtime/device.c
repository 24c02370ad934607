/* Queries and settings of devices. */
#include "arrays.h"
#include "caller.h"
#include "context.h"

static int get_version(int *version, int major)
{
    if (!version)
        return cudaErrorInvalidValue;
    *version = sb_runtime_version(major);
    return cudaSuccess;
}

static int get_device_count(int *count)
{
    if (!count)
        return cudaErrorInvalidValue;
    *count = 0;
    SB_RETURN_IF_FAILED(cuInit(0));
    return cuDeviceGetCount(count);
}

static int get_linear_width(size_t *width, const struct cudaChannelFormatDesc *channels, int device)
{
    CUarray_format format;
    unsigned count;
    SB_RETURN_IF_FAILED(sb_runtime_format(channels, &format, &count));
    return cuDeviceGetTexture1DLinearMaxWidth(width, format, count, device);
}

static int enable_peer(int device, unsigned flags)
{
    CUcontext peer;
    SB_RETURN_IF_FAILED(sb_runtime_primary_context(device, &peer));
    return cuCtxEnablePeerAccess(peer, flags);
}

static int disable_peer(int device)
{
    CUcontext peer;
    SB_RETURN_IF_FAILED(sb_runtime_primary_context(device, &peer));
    return cuCtxDisablePeerAccess(peer);
}

SB_RUNTIME_AFTER(cudaSuccess, cudaRuntimeGetVersion(int *version), get_version(version, SB_CALLER_MAJOR))
SB_RUNTIME_AFTER(cudaSuccess, cudaDriverGetVersion(int *version), cuDriverGetVersion(version))
SB_RUNTIME_AFTER(cudaSuccess, cudaGetDeviceCount(int *count), get_device_count(count))
SB_RUNTIME_WITHOUT_CONTEXT(cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device),
                           cuDeviceGetAttribute(value, (CUdevice_attribute)attribute, device))
SB_RUNTIME_WITHOUT_CONTEXT(cudaDeviceGetPCIBusId(char *id, int size, int device), cuDeviceGetPCIBusId(id, size, device))
SB_RUNTIME_WITHOUT_CONTEXT(cudaDeviceGetByPCIBusId(int *device, const char *id), cuDeviceGetByPCIBusId(device, id))
SB_RUNTIME_WITHOUT_CONTEXT(cudaDeviceGetTexture1DLinearMaxWidth(size_t *width,
                                                                const struct cudaChannelFormatDesc *channels,
                                                                int device),
                           get_linear_width(width, channels, device))
/* All devices are alike, so the first matches as well as any. */
SB_RUNTIME_WITHOUT_CONTEXT(cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted),
                           wanted ? cuDeviceGet(device, 0) : CUDA_ERROR_INVALID_VALUE)

SB_RUNTIME(cudaDeviceSynchronize(void), cuCtxSynchronize())
SB_RUNTIME_SYMBOL("cudaThreadSynchronize", thread_synchronize(void), cuCtxSynchronize())
SB_RUNTIME(cudaDeviceSetLimit(enum cudaLimit limit, size_t value), cuCtxSetLimit((CUlimit)limit, value))
SB_RUNTIME(cudaDeviceGetLimit(size_t *value, enum cudaLimit limit), cuCtxGetLimit(value, (CUlimit)limit))
SB_RUNTIME(cudaDeviceSetCacheConfig(enum cudaFuncCache config), cuCtxSetCacheConfig((CUfunc_cache)config))
SB_RUNTIME(cudaDeviceGetCacheConfig(enum cudaFuncCache *config), cuCtxGetCacheConfig((CUfunc_cache *)config))
SB_RUNTIME(cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig config),
           cuCtxSetSharedMemConfig((CUsharedconfig)config))
SB_RUNTIME(cudaDeviceGetSharedMemConfig(enum cudaSharedMemConfig *config),
           cuCtxGetSharedMemConfig((CUsharedconfig *)config))
SB_RUNTIME(cudaDeviceGetStreamPriorityRange(int *least, int *greatest), cuCtxGetStreamPriorityRange(least, greatest))
SB_RUNTIME(cudaCtxResetPersistingL2Cache(void), cuCtxResetPersistingL2Cache())

SB_RUNTIME_WITHOUT_CONTEXT(cudaDeviceCanAccessPeer(int *can, int device, int peer),
                           cuDeviceCanAccessPeer(can, device, peer))
SB_RUNTIME_WITHOUT_CONTEXT(cudaDeviceGetP2PAttribute(int *value, enum cudaDeviceP2PAttr attribute, int from, int to),
                           cuDeviceGetP2PAttribute(value, (CUdevice_P2PAttribute)attribute, from, to))
SB_RUNTIME(cudaDeviceEnablePeerAccess(int peer, unsigned flags), enable_peer(peer, flags))
SB_RUNTIME(cudaDeviceDisablePeerAccess(int peer), disable_peer(peer))

/* With no profiler attached these do nothing, in CUDA too. */
SB_RUNTIME_SYMBOL("cudaProfilerStart", start_profiler(void), cudaSuccess)
SB_RUNTIME_SYMBOL("cudaProfilerStop", stop_profiler(void), cudaSuccess)
