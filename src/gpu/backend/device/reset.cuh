// Everything that happens between two runs, in one launch: outputs are saved, guard zones are checked, and buffers,
// guard zones and module variables get their contents for the next run.
#pragma once

#include "gpu/backend/device/arguments.h"

namespace reset
{
__device__ uint8_t pattern_byte(SbPattern pattern, uint64_t offset)
{
    return (uint8_t)(sb_pattern_word(pattern, offset / 8) >> offset % 8 * 8);
}

__device__ SbPattern pattern_of(const SbResetRegion &region, uint64_t poisons)
{
    if (region.poison_of < 0 || !poisons)
        return region.constant;
    SbPattern pattern = ((const SbPattern *)poisons)[region.poison_of];
    pattern.key += (uint64_t)region.guard << 48;
    return pattern;
}

__device__ void reset_guard(const SbResetRegion &region, const SbResetArguments &a, uint64_t thread, uint64_t threads)
{
    uint8_t *bytes = (uint8_t *)region.address;
    SbPattern finished = pattern_of(region, a.finished_poisons), coming = pattern_of(region, a.coming_poisons);
    for (uint64_t i = thread; i < SB_GUARD_SIZE; i += threads) {
        if (a.finished_poisons && bytes[i] != pattern_byte(finished, i)) {
            atomicMax((uint32_t *)a.damage + blockIdx.y, region.guard == 1 ? i + 1 : SB_GUARD_SIZE - i);
            *(uint32_t *)a.alarm = 1;
        }
        if (a.coming_poisons)
            bytes[i] = pattern_byte(coming, i);
    }
}

// One thread saves and then resets the same bytes, so the two need no barrier between them.
__device__ void reset_data(const SbResetRegion &region, const SbResetArguments &a, uint64_t thread, uint64_t threads)
{
    uint64_t saved = a.finished_poisons ? region.stash_size : 0, reset = a.coming_poisons ? region.reset_size : 0;
    uint64_t stash = region.stash + a.finished_slot * region.stash_stride, size = max(saved, reset);
    SbPattern pattern = pattern_of(region, a.coming_poisons);
    uint64_t vectors = (region.address | region.source) % 16 ? 0 : size / 16;

    for (uint64_t i = thread; i < vectors; i += threads) {
        ulonglong2 *vector = (ulonglong2 *)region.address + i;
        if (16 * i < saved)
            ((ulonglong2 *)stash)[i] = *vector;
        if (reset)
            *vector = region.source ? ((const ulonglong2 *)region.source)[i]
                                    : ulonglong2{sb_pattern_word(pattern, 2 * i), sb_pattern_word(pattern, 2 * i + 1)};
    }
    for (uint64_t i = 16 * vectors + thread; i < size; i += threads) {
        uint8_t *byte = (uint8_t *)region.address + i;
        if (i < saved)
            ((uint8_t *)stash)[i] = *byte;
        if (reset)
            *byte = region.source ? ((const uint8_t *)region.source)[i] : pattern_byte(pattern, i);
    }
}
} // namespace reset

extern "C" __global__ void __launch_bounds__(SB_RESET_THREADS) sb_reset(SbResetArguments a)
{
    SbResetRegion region = ((const SbResetRegion *)a.regions)[blockIdx.y];
    uint64_t thread = (uint64_t)blockIdx.x * blockDim.x + threadIdx.x, threads = (uint64_t)gridDim.x * blockDim.x;
    if (region.guard)
        reset::reset_guard(region, a, thread, threads);
    else
        reset::reset_data(region, a, thread, threads);
}
