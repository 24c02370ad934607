/* SbMemory on the device. */
#include "gpu/backend/context.h"

bool sb_gpu_reserve(SbGpu *gpu, uint64_t size, SbAddress *address, GError **error)
{
    CUdeviceptr pointer;
    CUresult result = SB_CALL(&gpu->driver, cuMemAlloc, &pointer, size);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        g_autofree char *amount = g_format_size_full(size, G_FORMAT_SIZE_IEC_UNITS);
        return sb_fail(error, SB_NOWHERE,
                       "the GPU has no room for another %s; besides the buffers, it must hold a copy of each output "
                       "to compare with, and of each input that is written",
                       amount);
    }
    if (!sb_driver_check(&gpu->driver, result, "cuMemAlloc", error))
        return false;
    *address = pointer;
    return true;
}

static bool allocate(void *state, uint64_t size, SbAddress *address, GError **error)
{
    SbGpu *gpu = state;
    uint64_t padded = size / 16 * 16 + 16;
    return sb_gpu_reserve(gpu, padded, address, error) &&
           SB_GPU(gpu, error, cuMemsetD8Async, *address, 0, padded, gpu->stream);
}

static void release(void *state, SbAddress address)
{
    SbGpu *gpu = state;
    /* A comparison that reads it may still be queued. */
    if (address)
        SB_GPU_RELEASE(gpu, cuStreamSynchronize, gpu->stream);
    SB_GPU_RELEASE(gpu, cuMemFree, address);
}

static bool copy(void *state, SbAddress to, SbAddress from, uint64_t size, GError **error)
{
    SbGpu *gpu = state;
    return SB_GPU(gpu, error, cuMemcpyDtoDAsync, to, from, size, gpu->stream);
}

static bool upload(void *state, SbAddress to, const void *from, uint64_t size, GError **error)
{
    SbGpu *gpu = state;
    return size == 0 || (SB_GPU(gpu, error, cuMemcpyHtoDAsync, to, from, size, gpu->stream) &&
                         SB_GPU(gpu, error, cuStreamSynchronize, gpu->stream));
}

static bool download(void *state, void *to, SbAddress from, uint64_t size, GError **error)
{
    SbGpu *gpu = state;
    return SB_GPU(gpu, error, cuMemcpyDtoHAsync, to, from, size, gpu->stream) &&
           SB_GPU(gpu, error, cuStreamSynchronize, gpu->stream);
}

static bool compare(void *state, const SbComparison *comparison, GError **error)
{
    enum { BLOCKS_PER_SM = 2, BLOCK_BYTES = 16 * SB_COMPARE_THREADS };
    SbGpu *gpu = state;
    uint64_t size = comparison->count * sb_type_info(comparison->type)->size;
    uint64_t blocks = MIN(BLOCKS_PER_SM * gpu->device.sm_count, SB_TALLY_PARTS);
    uint64_t across = CLAMP((size + BLOCK_BYTES - 1) / BLOCK_BYTES, 1, blocks);
    return sb_gpu_launch(gpu, gpu->compare[comparison->type], across, MIN(blocks / across, comparison->got_count),
                         SB_COMPARE_THREADS, comparison, error);
}

const SbMemory sb_gpu_memory = {allocate, release, copy, upload, download, compare};
