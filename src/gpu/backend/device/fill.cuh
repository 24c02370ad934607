// Fills part of a buffer with one element. The driver's own fills take elements of at most 32 bits, and a size that the
// host knows.
#pragma once

#include "gpu/backend/device/arguments.h"

namespace fill
{
// `word` repeats one element, to whose size `start` is aligned. So a byte's value follows from its address.
__device__ void range(uint64_t start, uint64_t end, uint64_t word)
{
    uint64_t threads = (uint64_t)gridDim.x * blockDim.x;
    for (uint64_t at = start / 8 * 8 + 8 * ((uint64_t)blockIdx.x * blockDim.x + threadIdx.x); at < end;
         at += 8 * threads)
        if (at >= start && at + 8 <= end)
            *(uint64_t *)at = word;
        else
            for (uint64_t byte = max(at, start); byte < min(at + 8, end); byte++)
                *(uint8_t *)byte = (uint8_t)(word >> byte % 8 * 8);
}
} // namespace fill

extern "C" __global__ void __launch_bounds__(SB_FILL_THREADS) sb_fill(SbFillArguments a)
{
    fill::range(a.address, a.address + a.size, a.word);
}

extern "C" __global__ void __launch_bounds__(SB_FILL_THREADS) sb_cut(SbCutArguments a)
{
    uint64_t length = 0;
    for (uint64_t i = 0; i < a.length_size; i++)
        length |= (uint64_t)((const uint8_t *)a.length)[i] << 8 * i;
    if (length <= a.most)
        fill::range(a.address + length * a.unit, a.address + a.size, 0);
    else if (blockIdx.x == 0 && threadIdx.x == 0)
        *(uint64_t *)a.excess = length;
}
