/* The thread's last error, and the names and descriptions of errors. */
#include "../process/connection.h"
#include "entry.h"

typedef struct {
    cudaError_t error;
    const char *text;
} ErrorText;

static const ErrorText names[] = {
#define SB_ERROR_NAME(name) {name, #name},
#include "runtime_error_names.h"
};

/* Programs and their tests match these words. Any other error is described by its name. */
static const ErrorText descriptions[] = {
    {cudaSuccess, "no error"},
    {cudaErrorInvalidValue, "invalid argument"},
    {cudaErrorMemoryAllocation, "out of memory"},
    {cudaErrorInitializationError, "initialization error"},
    {cudaErrorCudartUnloading, "driver shutting down"},
    {cudaErrorInvalidConfiguration, "invalid configuration argument"},
    {cudaErrorInvalidPitchValue, "invalid pitch argument"},
    {cudaErrorInvalidSymbol, "invalid device symbol"},
    {cudaErrorInvalidDevicePointer, "invalid device pointer"},
    {cudaErrorInvalidChannelDescriptor, "invalid channel descriptor"},
    {cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"},
    {cudaErrorInvalidFilterSetting, "linear filtering not supported for non-float type"},
    {cudaErrorInvalidNormSetting, "read as normalized float not supported for data type"},
    {cudaErrorInsufficientDriver, "CUDA driver version is insufficient for CUDA runtime version"},
    {cudaErrorMissingConfiguration, "__global__ function call is not configured"},
    {cudaErrorInvalidDeviceFunction, "invalid device function"},
    {cudaErrorNoDevice, "no CUDA-capable device is detected"},
    {cudaErrorInvalidDevice, "invalid device ordinal"},
    {cudaErrorInvalidKernelImage, "device kernel image is invalid"},
    {cudaErrorDeviceUninitialized, "invalid device context"},
    {cudaErrorNoKernelImageForDevice, "no kernel image is available for execution on the device"},
    {cudaErrorUnsupportedLimit, "limit is not supported on this architecture"},
    {cudaErrorPeerAccessUnsupported, "peer access is not supported between these two devices"},
    {cudaErrorInvalidPtx, "a PTX JIT compilation failed"},
    {cudaErrorFileNotFound, "file not found"},
    {cudaErrorInvalidResourceHandle, "invalid resource handle"},
    {cudaErrorIllegalState, "the operation cannot be performed in the present state"},
    {cudaErrorSymbolNotFound, "named symbol not found"},
    {cudaErrorNotReady, "device not ready"},
    {cudaErrorIllegalAddress, "an illegal memory access was encountered"},
    {cudaErrorLaunchOutOfResources, "too many resources requested for launch"},
    {cudaErrorLaunchTimeout, "the launch timed out and was terminated"},
    {cudaErrorPeerAccessAlreadyEnabled, "peer access is already enabled"},
    {cudaErrorPeerAccessNotEnabled, "peer access has not been enabled"},
    {cudaErrorContextIsDestroyed, "context is destroyed"},
    {cudaErrorAssert, "device-side assert triggered"},
    {cudaErrorHostMemoryAlreadyRegistered, "part or all of the requested memory range is already mapped"},
    {cudaErrorHostMemoryNotRegistered, "pointer does not correspond to a registered memory region"},
    {cudaErrorIllegalInstruction, "an illegal instruction was encountered"},
    {cudaErrorMisalignedAddress, "misaligned address"},
    {cudaErrorLaunchFailure, "unspecified launch failure"},
    {cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"},
    {cudaErrorNotPermitted, "operation not permitted"},
    {cudaErrorNotSupported, "operation not supported"},
    {cudaErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing"},
    {cudaErrorStreamCaptureInvalidated, "operation failed due to a previous error during capture"},
    {cudaErrorStreamCaptureUnjoined, "capturing stream has unjoined work"},
    {cudaErrorUnknown, "unknown error"},
};

static _Thread_local cudaError_t last_error;

static const char *find_text(const ErrorText *texts, size_t count, cudaError_t error, const char *otherwise)
{
    for (size_t i = 0; i < count; i++)
        if (texts[i].error == error)
            return texts[i].text;
    return otherwise;
}

SB_RUNTIME_EXPORT const char *cudaGetErrorName(cudaError_t error)
{
    return find_text(names, sizeof names / sizeof *names, error, "unrecognized error code");
}

SB_RUNTIME_EXPORT const char *cudaGetErrorString(cudaError_t error)
{
    return find_text(descriptions, sizeof descriptions / sizeof *descriptions, error, cudaGetErrorName(error));
}

cudaError_t sb_runtime_leave(int status)
{
    /* Work that has not finished is an answer to a query, not a failure. */
    if (status != cudaSuccess && status != cudaErrorNotReady)
        last_error = status;
    return status;
}

int sb_runtime_lacks(const char *name)
{
    return sb_runtime_leave(sb_standin_unsupported(name));
}

SB_RUNTIME_EXPORT cudaError_t cudaPeekAtLastError(void)
{
    return last_error ? last_error : (cudaError_t)sb_standin_sticky_error();
}

SB_RUNTIME_EXPORT cudaError_t cudaGetLastError(void)
{
    cudaError_t error = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return error;
}
