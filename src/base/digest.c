#include "base/digest.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

size_t sb_chunk_count(size_t size)
{
    return (size + SB_CHUNK_SIZE - 1) / SB_CHUNK_SIZE;
}

SbDigest sb_digest(const void *data, size_t size)
{
    size_t count = sb_chunk_count(size);
    g_autofree uint64_t *hashes = g_new(uint64_t, count);
    for (size_t i = 0; i < count; i++) {
        size_t start = i * SB_CHUNK_SIZE;
        hashes[i] = XXH3_64bits((const char *)data + start, MIN(size - start, SB_CHUNK_SIZE));
    }
    return sb_digest_of_chunks(hashes, count);
}

SbDigest sb_digest_of_chunks(const uint64_t *hashes, size_t count)
{
    XXH128_hash_t hash = XXH3_128bits(hashes, count * sizeof *hashes);
    return (SbDigest){hash.high64, hash.low64};
}

SbDigest sb_digest_combine(const SbDigest *digests, size_t count)
{
    return count == 1 ? digests[0] : sb_digest(digests, count * sizeof *digests);
}

bool sb_digest_equal(SbDigest a, SbDigest b)
{
    return a.high == b.high && a.low == b.low;
}

SbDigestText sb_digest_text(SbDigest digest)
{
    SbDigestText result;
    snprintf(result.text, sizeof result.text, "%016" PRIx64 "%016" PRIx64, digest.high, digest.low);
    return result;
}

bool sb_digest_parse(const char *text, SbDigest *digest)
{
    return strlen(text) == 32 && strspn(text, "0123456789abcdef") == 32 &&
           sscanf(text, "%16" SCNx64 "%16" SCNx64, &digest->high, &digest->low) == 2;
}
