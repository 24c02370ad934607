// Ways to hand data from thread to thread, each as it should be and with one link missing.
#include <cuda_pipeline.h>

#include "data.h"

#define VOLATILE(word) (*(volatile int *)&(word))

template <bool returns_slot> __device__ void named_barriers(const int *in, int *out)
{
    __shared__ int slot[32];
    for (int round = 0; round < 3; round++) {
        if (T < 32) {
            if (round > 0 && returns_slot)
                asm volatile("bar.sync 2, 64;" ::: "memory");
            slot[T] = in[32 * round + T]; // here
            asm volatile("bar.sync 1, 64;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            out[32 * round + T] = slot[63 - T];
            if (round < 2 && returns_slot)
                asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
}

CASE(a_producer_and_a_consumer_warp, "clean", "grid: 1, block: 64") { named_barriers<true>(in, out); }
CASE(a_slot_that_is_never_given_back, "data-race", "grid: 1, block: 64") { named_barriers<false>(in, out); }

template <int pending> __device__ void three_stages(const int *in, int *out)
{
    __shared__ int stages[3][32];
    int total = 0;
    for (int step = 0; step < 8; step++) {
        if (step < 6)
            __pipeline_memcpy_async(&stages[step % 3][T], &in[32 * step + T], sizeof(int));
        __pipeline_commit();
        __pipeline_wait_prior(pending);
        __syncwarp();
        if (step >= 2)
            total += stages[(step - 2) % 3][31 - T]; // here
        __syncwarp();
    }
    out[T] = total;
}

CASE(a_pipeline_of_three_stages, "clean", "grid: 1, block: 32") { three_stages<2>(in, out); }
CASE(a_pipeline_that_waits_for_one_too_few, "data-race: waited for it", "grid: 1, block: 32") { three_stages<3>(in, out); }

template <bool fenced> __device__ void chain_of_blocks(int *zero, int *out)
{
    if (B > 0) {
        for (int delay = 8; VOLATILE(zero[B - 1]) == 0; delay = min(2 * delay, 256))
            __nanosleep(delay);
        if (fenced)
            __threadfence();
    }
    out[B] = (B ? out[B - 1] : 0) + 1; // here
    __threadfence();
    VOLATILE(zero[B]) = 1;
}

CASE(a_chain_with_backoff, "note: polls", "grid: 5, block: 1") { chain_of_blocks<true>(zero, out); }
CASE(a_chain_without_acquires, "data-race: never acquired", "grid: 5, block: 1") { chain_of_blocks<false>(zero, out); }

CASE(a_wait_for_each_of_several_flags, "note: polls", "grid: 6, block: 1")
{
    zero[64 + B] = in[B];
    __threadfence();
    VOLATILE(zero[B]) = 1;
    if (B > 0)
        return;
    for (int other = 1; other < gridDim.x; other++)
        while (!VOLATILE(zero[other]))
            ;
    __threadfence();
    for (int other = 0; other < gridDim.x; other++)
        out[0] += zero[64 + other];
}

CASE(a_warp_that_polls_a_flag_for_each_lane, "note: polls", "grid: 33, block: 32")
{
    if (B < 32 && T == 0) {
        zero[64 + B] = in[B];
        __threadfence();
        VOLATILE(zero[B]) = 1;
    } else if (B == 32) {
        while (!__all_sync(ALL, VOLATILE(zero[T])))
            ;
        __threadfence();
        out[T] = zero[64 + T];
    }
}

CASE(a_wait_for_two_flags_at_once, "note: polls", "grid: 3, block: 1")
{
    if (B < 2) {
        zero[64 + B] = 5;
        __threadfence();
        VOLATILE(zero[B]) = 1;
    } else {
        while (!VOLATILE(zero[0]) || !VOLATILE(zero[1]))
            ;
        __threadfence();
        out[0] = zero[64] + zero[65];
    }
}

CASE(volatile_data_read_in_the_waits_loop, "data-race", "grid: 2, block: 1")
{
    if (B == 0) {
        VOLATILE(zero[64]) = 5; // here
        VOLATILE(zero[0]) = 1;
    } else {
        int value;
        do
            value = VOLATILE(zero[64]);
        while (!VOLATILE(zero[0]));
        out[0] = value;
    }
}

CASE(one_of_two_setters_has_no_fence, "data-race", "grid: 3, block: 1")
{
    if (B < 2) {
        zero[64 + B] = 5; // here
        if (B == 0)
            __threadfence();
        atomicAdd(zero, 1);
    } else {
        while (atomicAdd(zero, 0) < 2)
            ;
        __threadfence();
        out[0] = zero[64] + zero[65];
    }
}

CASE(a_lock_in_shared_memory_for_each_warp, "clean", "grid: 2, block: 96")
{
    __shared__ int lock, total;
    if (T == 0)
        lock = total = 0;
    __syncthreads();
    if (T % 32 == 0) {
        while (atomicExch(&lock, 1))
            ;
        __threadfence_block();
        total += in[I];
        __threadfence_block();
        atomicExch(&lock, 0);
    }
    __syncthreads();
    out[I] = total;
}

CASE(a_sum_by_swaps_after_a_ticket, "clean", "grid: 8, block: 1")
{
    int seen = atomicAdd(&out[0], 0), assumed;
    atomicAdd(&out[1], atomicAdd(zero, 1) == gridDim.x - 1);
    do
        seen = atomicCAS(&out[0], assumed = seen, seen + in[B]);
    while (seen != assumed);
}

CASE(a_racing_read_that_is_only_an_address, "data-race", "grid: 1, block: 64")
{
    __shared__ int index;
    if (T == 0)
        index = 0;
    __syncthreads();
    if (T == 32)
        out[index] = 1; // here
    if (T == 0)
        index = in[0];
}

CASE(a_racing_read_that_goes_through_shared_memory, "data-race", "grid: 1, block: 64")
{
    __shared__ int from[64], to[64];
    from[T] = 1;
    __syncthreads();
    to[T] = from[63 - T]; // here
    asm volatile("st.shared.b32 [%0], 1;" ::"r"(SHARED(&from[T])) : "memory");
    __syncthreads();
    if (T == 7)
        out[0] = to[40];
}
