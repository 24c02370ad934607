/* The digest: XXH3-64 of each 64 KiB chunk, then XXH3-128 of those hashes as little-endian words. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SB_CHUNK_SIZE = 64 * 1024 };

typedef struct {
    uint64_t high, low;
} SbDigest;

typedef struct {
    char text[33];
} SbDigestText;

/* An empty buffer has no chunk. */
size_t sb_chunk_count(size_t size);
SbDigest sb_digest(const void *data, size_t size);
SbDigest sb_digest_of_chunks(const uint64_t *hashes, size_t count);
/* One digest for several, such as a run's outputs: the only one itself, else the digest of their (high, low) words. */
SbDigest sb_digest_combine(const SbDigest *digests, size_t count);
bool sb_digest_equal(SbDigest a, SbDigest b);

/* 32 hexadecimal digits, as `xxhsum -H2` prints them. */
SbDigestText sb_digest_text(SbDigest digest);
bool sb_digest_parse(const char *text, SbDigest *digest);
