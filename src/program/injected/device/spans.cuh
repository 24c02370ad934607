// Hashes and moves scattered pieces of the program's memory.
#pragma once

#include "gpu/backend/device/hash.cuh"
#include "program/injected/device/arguments.h"

namespace spans
{
// For what XXH3's long loop cannot take: a short variable, or the bytes before the first aligned address.
__device__ uint64_t hash_bytes(const uint8_t *bytes, unsigned size, unsigned lane)
{
    uint64_t sum = 0;
    for (unsigned i = lane; i < size; i += 32) {
        uint64_t mixed = (bytes[i] + 256 * (uint64_t)i + 1) * hash::PRIME64_1;
        mixed = (mixed ^ mixed >> 33) * hash::PRIME64_2;
        sum += (mixed ^ mixed >> 29) * hash::PRIME64_3;
    }
    for (unsigned distance = 1; distance < 32; distance *= 2)
        sum += __shfl_xor_sync(hash::WHOLE_WARP, sum, distance);
    return sum;
}

template <typename Unit> __device__ void move(const SbDeviceSpan &span, uint64_t start, uint64_t end)
{
    for (uint64_t at = start + threadIdx.x * sizeof(Unit); at < end; at += SB_SPAN_THREADS * sizeof(Unit))
        *(Unit *)(span.address + at) = span.source ? *(const Unit *)(span.source + at) : Unit{};
}
} // namespace spans

extern "C" __global__ void __launch_bounds__(SB_SPAN_THREADS, 4)
    sb_hash_spans(const __grid_constant__ SbSpanArguments a)
{
    uint64_t index = ((uint64_t)blockIdx.x * blockDim.x + threadIdx.x) / 32;
    if (index >= a.count)
        return;
    SbDeviceSpan span = ((const SbDeviceSpan *)a.spans)[index];
    const uint8_t *bytes = (const uint8_t *)span.address;
    unsigned lane = threadIdx.x % 32;
    uint64_t value = span.size > SB_LONGEST_SHORT_INPUT && span.address % 16 == 0
                         ? hash::long_input(bytes, span.size, a.secret, lane)
                         : spans::hash_bytes(bytes, span.size, lane);
    if (lane == 0)
        ((uint64_t *)a.hashes)[index] = value;
}

extern "C" __global__ void __launch_bounds__(SB_SPAN_THREADS) sb_move_spans(const __grid_constant__ SbSpanArguments a)
{
    // The list is in host memory, so it is read once.
    __shared__ SbDeviceSpan shared_span;
    if (threadIdx.x == 0)
        shared_span = ((const SbDeviceSpan *)a.spans)[blockIdx.x];
    __syncthreads();
    SbDeviceSpan span = shared_span;
    uint64_t whole = (span.address | span.source) % 16 == 0 ? span.size / 16 * 16 : 0;
    spans::move<uint4>(span, 0, whole);
    spans::move<uint8_t>(span, whole, span.size);
}
