// Adds the differences between runs and one array to an SbTally. Each block has a part of the tally to itself, and the
// histograms are integers, so the statistics do not depend on the order in which blocks run.
#pragma once

#include "gpu/backend/device/arguments.h"

namespace compare
{
constexpr unsigned WARPS = SB_COMPARE_THREADS / 32;

using Bins = uint32_t[SB_METRIC_COUNT][SB_BIN_COUNT];

__device__ uint32_t load_relaxed(const uint32_t *word)
{
    uint32_t value;
    asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(value) : "l"(word));
    return value;
}

// Returns a bit for each of the vector's elements that differs.
template <SbType TYPE>
__device__ __forceinline__ uint32_t tally_vector(const SbComparison &c, ulonglong2 got, ulonglong2 want, uint64_t run,
                                                 uint64_t first, SbSums &sums, Bins &histograms)
{
    const unsigned width = sb_width(TYPE), per_word = 64 / width;
    const uint64_t mask = ~(uint64_t)0 >> (64 - width);
    uint32_t differing = 0;
#pragma unroll
    for (unsigned i = 0; i < 2 * per_word; i++) {
        SbWorst element = {0,
                           0,
                           run,
                           first + i,
                           (i < per_word ? got.x : got.y) >> i % per_word * width & mask,
                           (i < per_word ? want.x : want.y) >> i % per_word * width & mask};
        if (element.got == element.want || element.index >= c.count)
            continue;
        int bins[SB_METRIC_COUNT];
        sb_sums_add(&sums, TYPE, c.tolerance, element, bins);
        for (int metric = 0; metric < SB_METRIC_COUNT; metric++)
            if (bins[metric] >= 0)
                atomicAdd(&histograms[metric][bins[metric]], 1);
        differing |= 1u << i;
    }
    return differing;
}

__device__ void merge_block(SbSums sums, SbSums *part)
{
    __shared__ SbSums per_warp[WARPS];
    for (unsigned distance = 16; distance > 0; distance /= 2) {
        uint64_t words[sizeof sums / 8];
        memcpy(words, &sums, sizeof sums);
        for (uint64_t &word : words)
            word = __shfl_xor_sync(0xffffffff, word, distance);
        SbSums other;
        memcpy(&other, words, sizeof other);
        sb_sums_merge(&sums, &other, 1);
    }
    if (threadIdx.x % 32 == 0)
        per_warp[threadIdx.x / 32] = sums;
    __syncthreads();
    if (threadIdx.x != 0)
        return;
    sums = *part;
    for (const SbSums &warp : per_warp)
        sb_sums_merge(&sums, &warp, 1);
    *part = sums;
}

// Runs are spread along y, when there are too few elements to fill the device.
template <SbType TYPE> __device__ void tally(const SbComparison &c)
{
    __shared__ Bins histograms;
    for (unsigned i = threadIdx.x; i < SB_METRIC_COUNT * SB_BIN_COUNT; i += blockDim.x)
        histograms[i / SB_BIN_COUNT][i % SB_BIN_COUNT] = 0;
    __syncthreads();

    const unsigned per_vector = 128 / sb_width(TYPE);
    const uint64_t vectors = (c.count + per_vector - 1) / per_vector, stride = (uint64_t)gridDim.x * blockDim.x;
    const uint64_t start = (uint64_t)blockIdx.x * blockDim.x + threadIdx.x;
    const ulonglong2 *wanted = (const ulonglong2 *)c.want, zeros = {0, 0};
    uint32_t *varying = (uint32_t *)c.varying;
    SbSums sums = {};
    for (unsigned slot = blockIdx.y; slot < c.got_count && start < vectors; slot += gridDim.y) {
        const ulonglong2 *results = (const ulonglong2 *)c.got[slot];
        ulonglong2 next_got = __ldg(results + start), next_want = wanted ? __ldg(wanted + start) : zeros;
        for (uint64_t i = start; i < vectors; i += stride) {
            // The next loads are in flight while this vector's arithmetic is done.
            ulonglong2 got = next_got, want = next_want;
            if (i + stride < vectors) {
                next_got = __ldg(results + i + stride);
                next_want = wanted ? __ldg(wanted + i + stride) : zeros;
            }
            if (got.x == want.x && got.y == want.y)
                continue;
            uint64_t first = i * per_vector;
            // Bits are only ever set, so a stale word costs no more than a needless atomic.
            uint32_t known = varying ? load_relaxed(&varying[first / 32]) : ~0u;
            uint32_t bits = tally_vector<TYPE>(c, got, want, c.run[slot], first, sums, histograms) << first % 32;
            if (bits & ~known)
                atomicOr(&varying[first / 32], bits);
        }
    }

    if (!__syncthreads_or(sums.differing > 0))
        return;
    SbTally *total = (SbTally *)c.tally;
    for (unsigned i = threadIdx.x; i < SB_METRIC_COUNT * SB_BIN_COUNT; i += blockDim.x)
        if (uint32_t count = histograms[i / SB_BIN_COUNT][i % SB_BIN_COUNT])
            atomicAdd((unsigned long long *)&total->bins[i / SB_BIN_COUNT][i % SB_BIN_COUNT], count);
    merge_block(sums, &total->parts[blockIdx.y * gridDim.x + blockIdx.x]);
}
} // namespace compare

#define SB_COMPARE_KERNEL(name, TYPE)                                   \
    extern "C" __global__ void __launch_bounds__(SB_COMPARE_THREADS, 2) \
        sb_compare_##name(const __grid_constant__ SbComparison c)       \
    {                                                                   \
        compare::tally<TYPE>(c);                                        \
    }

SB_COMPARE_KERNEL(f16, SB_F16)
SB_COMPARE_KERNEL(bf16, SB_BF16)
SB_COMPARE_KERNEL(f32, SB_F32)
SB_COMPARE_KERNEL(f64, SB_F64)
SB_COMPARE_KERNEL(i8, SB_I8)
SB_COMPARE_KERNEL(u8, SB_U8)
SB_COMPARE_KERNEL(i16, SB_I16)
SB_COMPARE_KERNEL(u16, SB_U16)
SB_COMPARE_KERNEL(i32, SB_I32)
SB_COMPARE_KERNEL(u32, SB_U32)
SB_COMPARE_KERNEL(i64, SB_I64)
SB_COMPARE_KERNEL(u64, SB_U64)
SB_COMPARE_KERNEL(e4m3, SB_E4M3)
SB_COMPARE_KERNEL(e5m2, SB_E5M2)
