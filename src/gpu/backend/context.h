/* The open GPU, as the parts of this backend see it. All work goes through one stream. */
#pragma once

#include "gpu/backend/device/arguments.h"
#include "gpu/backend/driver.h"
#include "gpu/backend/gpu.h"
#include "model/memory.h"

struct SbGpu {
    SbDriver driver;
    SbPool *pool;
    SbDevice device;
    int cuda_version; /* of the driver: 12030 for 12.3 */
    CUdevice handle;
    CUcontext context;
    CUstream stream;
    CUmodule own_code;
    CUfunction hash, reset, fill, cut, stress, poison_shared, compare[SB_TYPE_COUNT];
    bool lost;
    struct SbLoadedCell *cell;
};

#define SB_GPU(gpu, error, ...) SB_CUDA(&(gpu)->driver, error, __VA_ARGS__)

/* For releasing things, where nobody can act on an error: a failure retires the context. Nothing is released from a
 * lost one, since that would wait for the kernel that hangs. */
#define SB_GPU_RELEASE(gpu, function, object)                                                      \
    do {                                                                                           \
        if ((object) && !(gpu)->lost && SB_CALL(&(gpu)->driver, function, object) != CUDA_SUCCESS) \
            (gpu)->lost = true;                                                                    \
    } while (0)

extern const SbMemory sb_gpu_memory;

/* Like `allocate` of sb_gpu_memory, but leaves it as it is. */
bool sb_gpu_reserve(SbGpu *gpu, uint64_t size, SbAddress *address, GError **error);

/* `registers` caps those of a thread, unless 0. The error holds the driver's compiler log. */
bool sb_gpu_load_module(SbGpu *gpu, const void *image, int registers, CUmodule *module, GError **error);
/* The user's code as it is. */
bool sb_gpu_load_code(SbGpu *gpu, const SbCode *code, CUmodule *module, GError **error);
/* Launches one of samebits' own kernels, whose only parameter is a struct. */
bool sb_gpu_launch(SbGpu *gpu, CUfunction kernel, uint64_t grid_x, uint32_t grid_y, uint32_t threads,
                   const void *arguments, GError **error);
/* Waits for the stream. CUDA_ERROR_TIMEOUT after `seconds`. Any failure loses the GPU. */
CUresult sb_gpu_wait(SbGpu *gpu, double seconds);
/* Host memory that kernels can write, at the same address. Zeroed. */
void *sb_gpu_pinned(SbGpu *gpu, size_t size, GError **error);
