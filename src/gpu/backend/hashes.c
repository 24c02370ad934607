#include "gpu/backend/hashes.h"

#include <assert.h>

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

static_assert((int)SB_DEVICE_CHUNK_SIZE == (int)SB_CHUNK_SIZE, "the device's digest is the host's");

size_t sb_hashes_size(uint64_t size)
{
    return sb_chunk_count(size) * sizeof(uint64_t) + SB_LONGEST_SHORT_INPUT;
}

SbHashArguments sb_hash_arguments(uint64_t data, uint64_t data_stride, uint64_t size, uint64_t hashes)
{
    SbHashArguments arguments = {data, data_stride, size, hashes, sb_hashes_size(size), {0}};
    XXH3_generateSecret_fromSeed(arguments.secret, 0);
    return arguments;
}

uint64_t sb_hash_blocks(uint64_t size)
{
    enum { WARPS = SB_DIGEST_THREADS / 32 };
    return (sb_chunk_count(size) + WARPS - 1) / WARPS;
}

SbDigest sb_hashes_digest(uint64_t *hashes, uint64_t size)
{
    size_t count = sb_chunk_count(size), last_size = size % SB_CHUNK_SIZE;
    if (last_size > 0 && last_size <= SB_LONGEST_SHORT_INPUT)
        hashes[count - 1] = XXH3_64bits(&hashes[count - 1], last_size);
    return sb_digest_of_chunks(hashes, count);
}
