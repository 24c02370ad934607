#include "gpu/backend/hasher.h"

#include "gpu/backend/hashes.h"

bool sb_hasher_init(SbHasher *hasher, SbGpu *gpu, SbAddress data, uint64_t stride, uint64_t size, uint32_t most_arrays,
                    GError **error)
{
    char *hashes = sb_gpu_pinned(gpu, most_arrays * sb_hashes_size(size), error);
    *hasher = (SbHasher){gpu, sb_hash_arguments(data, stride, size, (uintptr_t)hashes), hashes};
    return hashes;
}

void sb_hasher_clear(SbHasher *hasher)
{
    SB_GPU_RELEASE(hasher->gpu, cuMemFreeHost, hasher->hashes);
    hasher->hashes = NULL;
}

bool sb_hasher_enqueue(const SbHasher *hasher, uint32_t arrays, GError **error)
{
    uint64_t blocks = sb_hash_blocks(hasher->arguments.size);
    return blocks == 0 ||
           sb_gpu_launch(hasher->gpu, hasher->gpu->hash, blocks, arrays, SB_DIGEST_THREADS, &hasher->arguments, error);
}

SbDigest sb_hasher_take(const SbHasher *hasher, uint32_t array)
{
    void *hashes = hasher->hashes + array * hasher->arguments.hashes_stride;
    return sb_hashes_digest(hashes, hasher->arguments.size);
}

bool sb_gpu_digest(SbGpu *gpu, SbAddress data, uint64_t size, SbDigest *digest, GError **error)
{
    g_auto(SbHasher) hasher = {0};
    if (!sb_hasher_init(&hasher, gpu, data, 0, size, 1, error) || !sb_hasher_enqueue(&hasher, 1, error) ||
        !SB_GPU(gpu, error, cuStreamSynchronize, gpu->stream))
        return false;
    *digest = sb_hasher_take(&hasher, 0);
    return true;
}
