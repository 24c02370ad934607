/* Digests of equally large arrays in device memory. */
#pragma once

#include "gpu/backend/context.h"

typedef struct {
    SbGpu *gpu;
    SbHashArguments arguments;
    char *hashes; /* pinned: the kernel writes them straight to the host */
} SbHasher;

/* Array i starts at `data + i * stride`, a multiple of 16. Call sb_hasher_clear afterwards, after a failure too. */
bool sb_hasher_init(SbHasher *hasher, SbGpu *gpu, SbAddress data, uint64_t stride, uint64_t size, uint32_t most_arrays,
                    GError **error);
void sb_hasher_clear(SbHasher *hasher);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SbHasher, sb_hasher_clear)

bool sb_hasher_enqueue(const SbHasher *hasher, uint32_t arrays, GError **error);
/* Once per array, after the stream has finished. */
SbDigest sb_hasher_take(const SbHasher *hasher, uint32_t array);

/* All of that, for one array. */
bool sb_gpu_digest(SbGpu *gpu, SbAddress data, uint64_t size, SbDigest *digest, GError **error);
