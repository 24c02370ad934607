#include "context.h"

#include <pthread.h>

enum { MOST_DEVICES = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(CUcontext) primaries[MOST_DEVICES];
/* The thread's device while it has no context. */
static _Thread_local int default_device;

static bool is_active(int device)
{
    unsigned flags;
    int active = 0;
    return cuDevicePrimaryCtxGetState(device, &flags, &active) == CUDA_SUCCESS && active;
}

int sb_runtime_primary_context(int device, CUcontext *context)
{
    if (device < 0 || device >= MOST_DEVICES)
        return cudaErrorInvalidDevice;
    int status = cudaSuccess;
    pthread_mutex_lock(&lock);
    *context = primaries[device];
    if (!*context || !is_active(device)) {
        status = cuDevicePrimaryCtxRetain(context, device);
        if (status == cudaSuccess)
            primaries[device] = *context;
    }
    pthread_mutex_unlock(&lock);
    return status;
}

CUcontext sb_runtime_current_context(void)
{
    CUcontext context = NULL;
    return cuCtxGetCurrent(&context) == CUDA_SUCCESS ? context : NULL;
}

/* -1 for a context that the program made with the driver API. */
static int device_of_primary(CUcontext context)
{
    for (int device = 0; device < MOST_DEVICES; device++)
        if (primaries[device] == context)
            return device;
    return -1;
}

static int set_device(int device)
{
    CUcontext context;
    SB_RETURN_IF_FAILED(sb_runtime_primary_context(device, &context));
    default_device = device;
    return cuCtxSetCurrent(context);
}

int sb_runtime_bind_context(void)
{
    CUcontext context = sb_runtime_current_context();
    if (!context) {
        SB_RETURN_IF_FAILED(cuInit(0));
        return set_device(default_device);
    }
    /* A primary context stays current when its device is reset, and starts again at the next call. */
    int device = device_of_primary(context);
    return device < 0 || is_active(device) ? cudaSuccess : set_device(device);
}

static int get_device(int *device)
{
    if (!device)
        return cudaErrorInvalidValue;
    CUcontext context = sb_runtime_current_context();
    *device = context ? device_of_primary(context) : default_device;
    return *device < 0 ? (int)cuCtxGetDevice(device) : cudaSuccess;
}

static int reset_device(void)
{
    int device;
    SB_RETURN_IF_FAILED(get_device(&device));
    return cuDevicePrimaryCtxReset(device);
}

/* Host memory is always mapped, so that flag is implied. */
static int set_flags(int device, unsigned flags)
{
    return cuDevicePrimaryCtxSetFlags(device, flags & ~(unsigned)cudaDeviceMapHost);
}

static int set_current_flags(unsigned flags)
{
    int device;
    SB_RETURN_IF_FAILED(get_device(&device));
    return set_flags(device, flags);
}

static int get_flags(unsigned *flags)
{
    int device, active;
    SB_RETURN_IF_FAILED(flags ? get_device(&device) : cudaErrorInvalidValue);
    CUcontext context = sb_runtime_current_context();
    SB_RETURN_IF_FAILED(context && device_of_primary(context) < 0 ? cuCtxGetFlags(flags)
                                                                  : cuDevicePrimaryCtxGetState(device, flags, &active));
    *flags |= cudaDeviceMapHost;
    return cudaSuccess;
}

static int init_device(int device, unsigned device_flags, unsigned flags)
{
    if (flags & ~(unsigned)cudaInitDeviceFlagsAreValid)
        return cudaErrorInvalidValue;
    if (flags)
        SB_RETURN_IF_FAILED(set_flags(device, device_flags));
    CUcontext context;
    return sb_runtime_primary_context(device, &context);
}

/* Every simulated device can be used, so the first of the list is taken. */
static int set_valid_devices(const int *devices, int count)
{
    if (count < 0 || (count && !devices))
        return cudaErrorInvalidValue;
    CUdevice device;
    for (int i = 0; i < count; i++)
        SB_RETURN_IF_FAILED(cuDeviceGet(&device, devices[i]));
    default_device = count ? devices[0] : 0;
    return cudaSuccess;
}

SB_RUNTIME_WITHOUT_CONTEXT(cudaSetDevice(int device), set_device(device))
SB_RUNTIME_WITHOUT_CONTEXT(cudaGetDevice(int *device), get_device(device))
SB_RUNTIME_WITHOUT_CONTEXT(cudaDeviceReset(void), reset_device())
SB_RUNTIME_WITHOUT_CONTEXT(cudaSetDeviceFlags(unsigned flags), set_current_flags(flags))
SB_RUNTIME_WITHOUT_CONTEXT(cudaGetDeviceFlags(unsigned *flags), get_flags(flags))
SB_RUNTIME_WITHOUT_CONTEXT(cudaInitDevice(int device, unsigned device_flags, unsigned flags),
                           init_device(device, device_flags, flags))
SB_RUNTIME_WITHOUT_CONTEXT(cudaSetValidDevices(int *devices, int count), set_valid_devices(devices, count))
SB_RUNTIME_SYMBOL("cudaThreadExit", thread_exit(void), reset_device())
