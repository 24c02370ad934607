// Kernels for test_backend.c.
#include <stdio.h>

#include "data.h"

KERNEL(prints)
{
    printf("%d %5.2f|%-4s|%llx %c %u%% %*d\n", -in[0], 1.5f, "ab", 1ull << 40, 'z', 7u, 3, 9);
}

KERNEL(counts_for_ever)
{
    for (unsigned long long turn = 0; turn < ~0ull; turn++)
        *(volatile int *)zero = int(turn);
}

KERNEL(leaves_a_tail)
{
    if (I < 1000)
        raw[I] = 1;
}

KERNEL(adds_and_races)
{
    atomicAdd(sum, x[I]);
    out[I % 7] = I;
}

KERNEL(adds)
{
    atomicAdd(sum, x[I % 1000]);
}

KERNEL(discards_a_line)
{
    asm volatile("discard.global.L2 [%0], 128;" ::"l"(raw));
}

// Far too long to finish, even for one block.
template <bool SYNC> __device__ void long_product(const float *x, float *sum)
{
    __shared__ float tile[64];
    float dot = 0;
    for (int k = 0; k < 1 << 30; k++) {
        tile[T] = x[(k + T) % 1024];
        __syncthreads();
        dot += tile[63 - T];
        if (SYNC)
            __syncthreads();
    }
    atomicAdd(sum, dot);
}

KERNEL(long_and_racy)
{
    long_product<false>(x, sum);
}

KERNEL(long_and_right)
{
    long_product<true>(x, sum);
}

// Only blocks in the middle of a huge grid write the places, so a sample of it never does.
KERNEL(numbers_places)
{
    if (B == gridDim.x / 2)
        zero[T] = raw[T] = T;
}

KERNEL(uses_places)
{
    assert(zero[T] == T);
    out[zero[T]] = in[raw[T]];
}

__device__ __noinline__ void put(int *to, int value)
{
    *to = value; // the store
}

template <class Value> __device__ void put_twice(Value *to, int value)
{
    put(to, value); // the first call
    put(to + 1, value + 1);
}

KERNEL(races_through_helpers)
{
    put_twice(&out[2 * (T / 2)], in[T]); // the outer call
}
