/* A libcuda.so.1 with two GPUs whose kernels do nothing. That is enough for the worker, its channel and the threads
 * around it to do all that they do on a real one. Call number IDLE_DRIVER_FAILS of each process fails, and
 * number IDLE_DRIVER_HANGS takes a minute. */
#include <cuda.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static CUresult next_result(void)
{
    static atomic_long calls;
    const char *failing = getenv("IDLE_DRIVER_FAILS"), *hanging = getenv("IDLE_DRIVER_HANGS");
    long call = ++calls;
    if (hanging && call == strtol(hanging, NULL, 10))
        sleep(60);
    return failing && call == strtol(failing, NULL, 10) ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS;
}

static void *host(CUdeviceptr address)
{
    return (void *)(uintptr_t)address;
}

/* These ignore their arguments. cuda.h turns some of the names into versioned ones, which the symbols follow. */
#define TEXT(name) #name
#define IDLE(name)                                  \
    CUresult idle_##name(void) __asm__(TEXT(name)); \
    CUresult idle_##name(void)                      \
    {                                               \
        return next_result();                       \
    }

/* clang-format off */
IDLE(cuInit) IDLE(cuDeviceGet) IDLE(cuDevicePrimaryCtxRetain) IDLE(cuDevicePrimaryCtxRelease)
IDLE(cuDevicePrimaryCtxReset) IDLE(cuCtxSetCurrent) IDLE(cuMemsetD8Async) IDLE(cuModuleLoadDataEx) IDLE(cuModuleUnload)
IDLE(cuModuleGetFunction) IDLE(cuFuncSetAttribute) IDLE(cuLaunchKernel) IDLE(cuLaunchCooperativeKernel)
IDLE(cuStreamDestroy) IDLE(cuStreamQuery) IDLE(cuStreamSynchronize) IDLE(cuStreamBeginCapture) IDLE(cuStreamEndCapture)
IDLE(cuGraphInstantiateWithFlags) IDLE(cuGraphLaunch) IDLE(cuGraphDestroy) IDLE(cuGraphExecDestroy) IDLE(cuEventCreate)
IDLE(cuEventDestroy) IDLE(cuEventRecord)

/* samebits asks for the unversioned one. */
CUresult idle_elapsed_time(float *milliseconds) __asm__("cuEventElapsedTime");
/* clang-format on */

CUresult idle_elapsed_time(float *milliseconds)
{
    *milliseconds = 0.01f;
    return next_result();
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    *pStr = error == CUDA_ERROR_UNKNOWN ? "failed on request" : "other error";
    return CUDA_SUCCESS;
}

/* NVRTC asks for it wherever there is a driver. */
CUresult cuGetExportTable(const void **ppExportTable, const CUuuid *pExportTableId)
{
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    *driverVersion = CUDA_VERSION;
    return next_result();
}

CUresult cuDeviceGetCount(int *count)
{
    *count = 2;
    return next_result();
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    snprintf(name, len, "Idle GPU");
    return next_result();
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    *pi = attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR            ? 0
          : attrib == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN ? 48 << 10
                                                                            : 8;
    return next_result();
}

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc)
{
    *pi = 1024;
    return next_result();
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, CUfunction func, int blockSize,
                                                     size_t dynamicSMemSize)
{
    *numBlocks = 2;
    return next_result();
}

CUresult cuModuleGetGlobal(CUdeviceptr *dptr, size_t *bytes, CUmodule hmod, const char *name)
{
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    *phStream = CU_STREAM_PER_THREAD;
    return next_result();
}

CUresult cuMemGetInfo(size_t *free, size_t *total)
{
    *free = *total = (size_t)4 << 30;
    return next_result();
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags)
{
    CUresult result = next_result();
    *pp = result == CUDA_SUCCESS ? calloc(1, bytesize) : NULL;
    return result;
}

CUresult cuMemFreeHost(void *p)
{
    free(p);
    return next_result();
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    return cuMemHostAlloc((void **)dptr, bytesize, 0);
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    return cuMemFreeHost(host(dptr));
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream)
{
    memcpy(dstHost, host(srcDevice), ByteCount);
    return next_result();
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount, CUstream hStream)
{
    return cuMemcpyDtoHAsync(host(dstDevice), (uintptr_t)srcHost, ByteCount, hStream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream)
{
    return cuMemcpyDtoHAsync(host(dstDevice), srcDevice, ByteCount, hStream);
}
