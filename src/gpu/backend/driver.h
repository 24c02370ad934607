/* The CUDA driver, loaded at run time so that one binary starts on any machine. */
#pragma once

#include <cuda.h>

#include "base/error.h"
#include "gpu/backend/watchdog.h"

/* cuda.h turns some of these names into versioned ones, such as cuMemAlloc_v2: the members and symbols follow it. */
/* clang-format off */
#define SB_DRIVER_FUNCTIONS(ROW) \
    ROW(cuInit) ROW(cuDriverGetVersion) ROW(cuGetErrorString) ROW(cuDeviceGetCount) ROW(cuDeviceGet) \
    ROW(cuDeviceGetName) ROW(cuDeviceGetAttribute) ROW(cuDevicePrimaryCtxRetain) ROW(cuDevicePrimaryCtxRelease) \
    ROW(cuDevicePrimaryCtxReset) ROW(cuCtxSetCurrent) ROW(cuMemGetInfo) ROW(cuMemAlloc) ROW(cuMemFree) \
    ROW(cuMemHostAlloc) ROW(cuMemFreeHost) ROW(cuMemcpyHtoDAsync) ROW(cuMemcpyDtoHAsync) ROW(cuMemcpyDtoDAsync) \
    ROW(cuMemsetD8Async) ROW(cuModuleLoadDataEx) ROW(cuModuleUnload) ROW(cuModuleGetFunction) ROW(cuModuleGetGlobal) \
    ROW(cuFuncSetAttribute) ROW(cuFuncGetAttribute) ROW(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
    ROW(cuLaunchKernel) ROW(cuLaunchCooperativeKernel) ROW(cuStreamCreate) ROW(cuStreamDestroy) ROW(cuStreamQuery) \
    ROW(cuStreamSynchronize) ROW(cuStreamBeginCapture) ROW(cuStreamEndCapture) ROW(cuGraphInstantiateWithFlags) \
    ROW(cuGraphLaunch) ROW(cuGraphDestroy) ROW(cuGraphExecDestroy) ROW(cuEventCreate) ROW(cuEventDestroy) \
    ROW(cuEventRecord)

#define SB_HAS_GREEN_CONTEXTS (CUDA_VERSION >= 12050)
#if SB_HAS_GREEN_CONTEXTS
#define SB_GREEN_CONTEXT_FUNCTIONS(ROW) \
    ROW(cuDeviceGetDevResource) ROW(cuDevSmResourceSplitByCount) ROW(cuDevResourceGenerateDesc) ROW(cuGreenCtxCreate) \
    ROW(cuGreenCtxDestroy) ROW(cuGreenCtxStreamCreate)
#else
#define SB_GREEN_CONTEXT_FUNCTIONS(ROW)
#endif

/* Those that only some experiments need. Each is NULL if the driver lacks it. */
#define SB_OPTIONAL_DRIVER_FUNCTIONS(ROW) \
    ROW(cuLaunchKernelEx) ROW(cuTensorMapEncodeTiled) ROW(cuTensorMapEncodeIm2col) ROW(cuTexObjectCreate) \
    ROW(cuTexObjectDestroy) ROW(cuSurfObjectCreate) ROW(cuSurfObjectDestroy) ROW(cuArray3DCreate) ROW(cuArrayDestroy) \
    ROW(cuMemcpy3DAsync) SB_GREEN_CONTEXT_FUNCTIONS(ROW)
/* clang-format on */

typedef struct {
#define SB_DRIVER_MEMBER(name) __typeof__(name) *(name);
    SB_DRIVER_FUNCTIONS(SB_DRIVER_MEMBER)
    SB_OPTIONAL_DRIVER_FUNCTIONS(SB_DRIVER_MEMBER)
#undef SB_DRIVER_MEMBER
    CUresult (*elapsed_time)(float *milliseconds, CUevent start, CUevent end);
} SbDriver;

/* Loads and initialises it. `absent` is as for sb_gpu_open. */
bool sb_driver_load(SbDriver *driver, bool *absent, GError **error);

/* The driver's words for `result`. */
const char *sb_driver_message(const SbDriver *driver, CUresult result);
bool sb_driver_check(const SbDriver *driver, CUresult result, const char *call, GError **error);

/* Whether it has an optional function. `feature` says what needs it. */
#define SB_DRIVER_HAS(driver, function, feature, error) \
    ((driver)->function ||                              \
     sb_fail(error, SB_NOWHERE, "the NVIDIA driver is too old for %s: it lacks " #function, feature))

/* Every call of the driver goes through this, so that the watchdog sees one that does not return. */
#define SB_CALL(driver, function, ...) \
    (sb_watchdog_enter(#function), (CUresult)sb_watchdog_leave((driver)->function(__VA_ARGS__)))
/* The same; false, with `error` naming the call, if it fails. */
#define SB_CUDA(driver, error, function, ...) \
    sb_driver_check((driver), SB_CALL(driver, function, __VA_ARGS__), #function, (error))
