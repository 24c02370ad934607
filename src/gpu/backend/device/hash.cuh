// XXH3-64 of each chunk, one warp per chunk.
//
// XXH3 feeds 64-byte stripes to eight accumulators, and only adds within a block of 16 stripes, so the stripes of a
// block can be summed in any order. Lane l loads 16 bytes of stripes l / 4 and l / 4 + 8, which belong to accumulators
// 2 * (l % 4) and the next; three shuffle steps then give every lane the block's sums for its pair.
#pragma once

#include "gpu/backend/device/arguments.h"

namespace hash
{
constexpr uint64_t PRIME32_1 = 0x9e3779b1, PRIME32_2 = 0x85ebca77, PRIME32_3 = 0xc2b2ae3d;
constexpr uint64_t PRIME64_1 = 0x9e3779b185ebca87, PRIME64_2 = 0xc2b2ae3d27d4eb4f, PRIME64_3 = 0x165667b19e3779f9;
constexpr uint64_t PRIME64_4 = 0x85ebca77c2b2ae63, PRIME64_5 = 0x27d4eb2f165667c5, AVALANCHE = 0x165667919e3779f9;
constexpr unsigned STRIPE = 64, BLOCK = 1024, BLOCKS_IN_FLIGHT = 4, WHOLE_WARP = 0xffffffff;
constexpr unsigned SCRAMBLE_KEY = SB_SECRET_SIZE - STRIPE, LAST_STRIPE_KEY = SCRAMBLE_KEY - 7, MERGE_KEY = 11;

using Pair = ulonglong2;

__device__ Pair unaligned_pair(const uint8_t *bytes)
{
    Pair pair;
    memcpy(&pair, bytes, sizeof pair);
    return pair;
}

__device__ uint64_t halves_product(uint64_t word)
{
    return (word & 0xffffffff) * (word >> 32);
}

__device__ void accumulate(Pair &sum, Pair data, Pair key)
{
    sum.x += data.y + halves_product(data.x ^ key.x);
    sum.y += data.x + halves_product(data.y ^ key.y);
}

__device__ void add_stripes(Pair &accumulators, Pair sum)
{
    for (unsigned distance = 4; distance < 32; distance *= 2) {
        sum.x += __shfl_xor_sync(WHOLE_WARP, sum.x, distance);
        sum.y += __shfl_xor_sync(WHOLE_WARP, sum.y, distance);
    }
    accumulators.x += sum.x;
    accumulators.y += sum.y;
}

__device__ uint64_t scramble(uint64_t accumulator, uint64_t key)
{
    return (accumulator ^ accumulator >> 47 ^ key) * PRIME32_1;
}

__device__ Pair initial_accumulators(unsigned pair)
{
    if (pair < 2)
        return pair == 0 ? Pair{PRIME32_3, PRIME64_1} : Pair{PRIME64_2, PRIME64_3};
    return pair == 2 ? Pair{PRIME64_4, PRIME32_2} : Pair{PRIME64_5, PRIME32_1};
}

__device__ uint64_t merge(Pair accumulators, Pair key, unsigned length)
{
    uint64_t a = accumulators.x ^ key.x, b = accumulators.y ^ key.y, hash = a * b ^ __umul64hi(a, b);
    hash += __shfl_xor_sync(WHOLE_WARP, hash, 1);
    hash += __shfl_xor_sync(WHOLE_WARP, hash, 2);
    hash += length * PRIME64_1;
    hash = (hash ^ hash >> 37) * AVALANCHE;
    return hash ^ hash >> 32;
}

__device__ uint64_t long_input(const uint8_t *chunk, unsigned length, const uint64_t *secret, unsigned lane)
{
    unsigned pair = lane % 4, stripe = lane / 4, blocks = (length - 1) / BLOCK;
    const uint8_t *key_bytes = (const uint8_t *)secret + sizeof(Pair) * pair;
    const uint64_t *key = secret + 2 * pair;
    const Pair keys[2] = {{key[stripe], key[stripe + 1]}, {key[stripe + 8], key[stripe + 9]}};
    const Pair scramble_key = {key[SCRAMBLE_KEY / 8], key[SCRAMBLE_KEY / 8 + 1]};
    const Pair *mine = (const Pair *)chunk + lane;
    Pair accumulators = initial_accumulators(pair);

    for (unsigned first = 0; first < blocks; first += BLOCKS_IN_FLIGHT) {
        Pair data[BLOCKS_IN_FLIGHT][2];
#pragma unroll
        for (unsigned i = 0; i < BLOCKS_IN_FLIGHT; i++) {
            const Pair *block = mine + min(first + i, blocks - 1) * (BLOCK / sizeof(Pair));
            data[i][0] = __ldg(block);
            data[i][1] = __ldg(block + 32);
        }
#pragma unroll
        for (unsigned i = 0; i < BLOCKS_IN_FLIGHT; i++) {
            Pair sum = {0, 0}, next = accumulators;
            accumulate(sum, data[i][0], keys[0]);
            accumulate(sum, data[i][1], keys[1]);
            add_stripes(next, sum);
            if (first + i < blocks)
                accumulators = {scramble(next.x, scramble_key.x), scramble(next.y, scramble_key.y)};
        }
    }

    Pair sum = {0, 0};
    unsigned stripes = (length - 1 - blocks * BLOCK) / STRIPE;
    for (unsigned half = 0; half < 2; half++)
        if (stripe + 8 * half < stripes)
            accumulate(sum, mine[blocks * (BLOCK / sizeof(Pair)) + 32 * half], keys[half]);
    if (stripe == 0)
        accumulate(sum, unaligned_pair(chunk + length - STRIPE + sizeof(Pair) * pair),
                   unaligned_pair(key_bytes + LAST_STRIPE_KEY));
    add_stripes(accumulators, sum);
    return merge(accumulators, unaligned_pair(key_bytes + MERGE_KEY), length);
}
} // namespace hash

extern "C" __global__ void __launch_bounds__(SB_DIGEST_THREADS, 8)
    sb_hash_chunks(const __grid_constant__ SbHashArguments a)
{
    uint64_t chunk = ((uint64_t)blockIdx.x * blockDim.x + threadIdx.x) / 32, start = chunk * SB_DEVICE_CHUNK_SIZE;
    if (start >= a.size)
        return;
    unsigned lane = threadIdx.x % 32, length = min(a.size - start, (uint64_t)SB_DEVICE_CHUNK_SIZE);
    const uint8_t *data = (const uint8_t *)(a.data + blockIdx.y * a.data_stride + start);
    uint64_t *result = (uint64_t *)(a.hashes + blockIdx.y * a.hashes_stride) + chunk;
    if (length <= SB_LONGEST_SHORT_INPUT) {
        for (unsigned i = lane; i < length; i += 32)
            ((uint8_t *)result)[i] = data[i];
        return;
    }
    uint64_t value = hash::long_input(data, length, a.secret, lane);
    if (lane == 0)
        *result = value;
}
