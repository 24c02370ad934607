// Disturbances that need no change to the code under test.
#pragma once

#include "gpu/backend/device/arguments.h"

// Keeps the memory system busy from another stream, with reads and writes that contend for a few lines, which lets the
// accesses of other kernels overtake each other. It ends by the clock, so it can delay them but never block them.
extern "C" __global__ void sb_stress(SbStressArguments a)
{
    constexpr unsigned WORDS_PER_LINE = 32, LINES = SB_STRESS_SIZE / 4 / WORDS_PER_LINE;
    volatile uint32_t *scratch = (volatile uint32_t *)a.scratch;
    uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
    volatile uint32_t *word = scratch + (thread % a.lines * 37 + a.first_line) % LINES * WORDS_PER_LINE;
    // Unsigned, because a block that is preempted may resume on a multiprocessor whose clock is behind.
    for (uint64_t start = clock64(); clock64() - start < a.cycles;) {
        *word = thread;
        *word = *word + 1;
    }
}

// Shared memory keeps what the last block left in it, so this poisons it for the first blocks of the next kernel.
extern "C" __global__ void sb_poison_shared(SbPoisonSharedArguments a)
{
    extern __shared__ uint32_t words[];
    for (uint32_t i = threadIdx.x; i < a.size / 4; i += blockDim.x)
        ((volatile uint32_t *)words)[i] = a.word;
}
