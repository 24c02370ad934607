/* The host's side of sb_hash_chunks: its arguments, and the digest from what it wrote. */
#pragma once

#include "base/digest.h"
#include "gpu/backend/device/arguments.h"

/* Bytes that the kernel may write for one array. */
size_t sb_hashes_size(uint64_t size);
SbHashArguments sb_hash_arguments(uint64_t data, uint64_t data_stride, uint64_t size, uint64_t hashes);
uint64_t sb_hash_blocks(uint64_t size);
/* Overwrites a short last chunk's bytes with their hash. */
SbDigest sb_hashes_digest(uint64_t *hashes, uint64_t size);
