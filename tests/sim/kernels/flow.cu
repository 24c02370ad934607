// Undefined values that matter or do not, and the atomics that explain variation or do not.
#include "data.h"

CASE(garbage_reaches_an_output, "uninitialized-read: raw[", "grid: 1, block: 32")
{
    __shared__ int s[32];
    s[T] = raw[T] + 1; // here
    __syncwarp();
    out[T] = __shfl_xor_sync(ALL, s[T ^ 2], 1);
}

CASE(garbage_is_only_copied, "clean", "grid: 1, block: 32") { zero[T] = raw[T]; }
CASE(garbage_is_an_index, "uninitialized-read: an address", "grid: 1, block: 32") { zero[T] = in[raw[T]]; } // here

CASE(garbage_bounds_a_loop, "uninitialized-read: a branch", "grid: 1, block: 1")
{
    for (unsigned k = raw[0] % 1000; k > 0; k--) // here
        atomicAdd(zero, 1);
}

CASE(garbage_is_masked_off, "clean", "grid: 1, block: 32")
{
    ((volatile char *)raw)[4 * T + 1] = 7;
    int word = ((volatile int *)raw)[T];
    out[T] = (word >> 8 & 0xff) + (word & zero[T]);
}

CASE(garbage_is_in_the_kept_byte, "uninitialized-read", "grid: 1, block: 32")
{
    ((volatile char *)raw)[4 * T + 1] = 7;
    out[T] = ((volatile int *)raw)[T] >> 16 & 0xff; // here
}

template <int READ> __device__ void local_array(const int *in, int *out)
{
    int local[16];
    for (int k = 0; k < in[7]; k++)
        local[k] = k;
    out[T] = local[in[T] % READ]; // here
}
CASE(local_array_is_partly_set, "uninitialized-read: a local variable", "grid: 1, block: 32") { local_array<16>(in, out); }
CASE(local_array_is_set_where_read, "clean", "grid: 1, block: 32") { local_array<8>(in, out); }

template <bool CLEAR> __device__ void shared_histogram(const int *in, int *out)
{
    __shared__ int bins[8];
    if (T < (CLEAR ? 8 : 7))
        bins[T] = 0;
    __syncthreads();
    atomicAdd(&bins[in[I] % 8], 1); // here
    __syncthreads();
    if (T < 8)
        atomicAdd(&out[T], bins[T]);
}
CASE(bin_is_not_cleared, "uninitialized-read: of bins", "grid: 40, block: 64") { shared_histogram<false>(in, out); }
CASE(bins_are_cleared, "clean", "grid: 40, block: 64") { shared_histogram<true>(in, out); }

CASE(exchange_initialises, "clean", "grid: 1, block: 32")
{
    atomicExch(raw + T, 3);
    out[T] = raw[T];
}

template <int KEEP> __device__ void sum_of_short_warp(const int *in, int *out)
{
    int v = in[T];
    for (int d = 16; d > 0; d /= 2) {
        int other = __shfl_down_sync(ALL, v, d); // here
        v += T + d < KEEP ? other : 0;
    }
    if (T == 0)
        out[0] = v;
}
CASE(shuffle_from_absent_lanes, "uninitialized-read: takes no part", "grid: 1, block: 20") { sum_of_short_warp<32>(in, out); }
CASE(absent_lanes_are_discarded, "clean", "grid: 1, block: 20") { sum_of_short_warp<20>(in, out); }

CASE(lanes_of_one_atomic_vary, "atomic-order", "grid: 1, block: 32") { out[atomicAdd(zero, 1)] = T; } // here
CASE(last_exchange_wins, "atomic-order", "grid: 4, block: 32") { atomicExch(out, I); }                // here
CASE(uncontended_float_atomics, "clean", "grid: 4, block: 64") { atomicAdd(sum + I, x[I]); }
CASE(float_atomic_reaches_no_output, "clean", "grid: 4, block: 64") { atomicAdd((float *)zero, x[I]); }

CASE(winner_of_a_claim, "atomic-order", "grid: 8, block: 32")
{
    if (atomicCAS(zero, 0, 1) == 0) // here
        out[I] = 1;
}

CASE(ticket_is_not_blamed_for_rounding, "float-atomic-order", "grid: 16, block: 64")
{
    __shared__ bool last;
    atomicAdd((float *)zero + 1 + T % 8, x[I]); // here
    __syncthreads();
    if (T == 0) {
        __threadfence();
        last = atomicAdd(zero, 1) == gridDim.x - 1;
        __threadfence();
    }
    __syncthreads();
    if (last && T < 8)
        sum[T] = ((float *)zero)[1 + T];
}

CASE(work_counter_is_not_blamed_for_rounding, "float-atomic-order", "grid: 4, block: 32")
{
    for (int item; (item = atomicAdd(zero, 1)) < 2000;) {
        out[item] = in[item];
        atomicAdd(sum + item % 4, x[item]); // here
    }
}

CASE(queue_is_blamed_beside_rounding, "atomic-order+", "grid: 8, block: 32")
{
    atomicAdd(sum, x[I]);
    out[atomicAdd(zero, 1)] = I; // here
}

CASE(sum_by_swap, "float-atomic-order", "grid: 4, block: 64")
{
    int old = 0, guess;
    do {
        guess = old;
        old = atomicCAS((int *)sum + T % 4, guess, __float_as_int(x[I] + __int_as_float(guess))); // here
    } while (old != guess);
}

CASE(sum_under_a_lock, "float-atomic-order+", "grid: 30, block: 32")
{
    while (T == 0 && atomicCAS(zero, 0, 1) != 0)
        ;
    __threadfence();
    __syncthreads();
    sum[T] += x[I]; // here
    __syncthreads();
    __threadfence();
    if (T == 0)
        atomicExch(zero, 0);
}

CASE(accumulator_is_never_cleared, "uninitialized-read: a variable", "grid: 1, block: 32")
{
    float total;
#pragma unroll 1
    for (int k = 0; k <= in[3]; k++)
        total += x[k]; // here
    sum[T] = total;
}

CASE(far_blocks_tie, "atomic-order", "grid: 600, block: 32")
{
    if (T == 0 && B % 140 == 0)
        atomicExch(out, B); // here
}

CASE(atomics_that_do_not_commute_together, "atomic-order", "grid: 8, block: 32")
{
    T % 2 ? atomicAdd(out, 3) : atomicMax(out, I); // here
}

template <int SHIFT> __device__ void convert_pair(const float *x, const int *raw, int *out)
{
    float garbage = __int_as_float(raw[T]); // here
    unsigned pair;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(garbage), "f"(x[T]));
    out[T] = pair >> SHIFT & 0xffff;
}
CASE(garbage_half_of_a_pair_is_dropped, "clean", "grid: 1, block: 32") { convert_pair<0>(x, raw, out); }
CASE(garbage_half_of_a_pair_is_kept, "uninitialized-read", "grid: 1, block: 32") { convert_pair<16>(x, raw, out); }

CASE(sum_under_a_lock_goes_through_shared_memory, "float-atomic-order+", "grid: 30, block: 32")
{
    __shared__ float turned[32];
    while (T == 0 && atomicCAS(zero, 0, 1) != 0)
        ;
    __threadfence();
    __syncthreads();
    turned[31 - T] = sum[31 - T] + x[I];
    __syncthreads();
    sum[T] = turned[T]; // here
    __threadfence();
    __syncthreads();
    if (T == 0)
        atomicExch(zero, 0);
}
