// What PTX leaves undefined, and values that are undefined or raced for but change nothing.
#include <cub/block/block_reduce.cuh>
#include <cuda_fp16.h>
#include <mma.h>

#include "data.h"


CASE(a_lane_outside_its_own_mask, "barrier-divergence+: leaves the lane itself out", "grid: 1, block: 32")
{
    out[T] = __shfl_sync(0xffff, in[T], 3); // here
}

CASE(each_half_names_itself, "clean", "grid: 1, block: 32")
{
    out[T] = __shfl_sync(0xffffu << (T & 16), in[T], 3, 16);
}

__device__ __noinline__ int first_of(const int *values) { return *values; } // here

CASE(another_threads_local_variable, "illegal-access: another thread's local memory", "grid: 1, block: 32")
{
    __shared__ const int *published;
    int own = in[T];
    if (T == 0)
        published = &own;
    __syncthreads();
    out[T] = first_of(published); // here
}

CASE(a_threads_own_local_variable_by_way_of_memory, "clean", "grid: 3, block: 64")
{
    __shared__ const int *volatile published[64];
    int own = in[T];
    published[T] = &own;
    assert(first_of(published[T]) == in[T]);
}

CASE(a_barrier_for_part_of_a_warp, "illegal-access: multiple of 32", "grid: 1, block: 64")
{
    asm volatile("bar.sync 1, %0;" ::"r"(47 + in[0])); // here
}

CASE(a_seventeenth_barrier, "illegal-access: 0 to 15", "grid: 1, block: 32")
{
    asm volatile("bar.sync %0;" ::"r"(15 + in[0])); // here
}

CASE(a_copy_that_reads_more_than_it_writes, "illegal-access: more bytes", "grid: 1, block: 1")
{
    __shared__ int word;
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(SHARED(&word)), "l"(in), "r"(in[7])); // here
}

CASE(an_invalidated_mbarrier, "illegal-access: invalidated", "grid: 1, block: 1")
{
    __shared__ unsigned long long barrier;
    asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.inval.shared.b64 [%0];" ::"r"(SHARED(&barrier)));
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(SHARED(&barrier))); // here
}

CASE(too_many_arrivals, "illegal-access: more arrivals", "grid: 1, block: 1")
{
    __shared__ unsigned long long barrier;
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(SHARED(&barrier)));
    asm volatile("mbarrier.arrive.shared.b64 _, [%0], 2;" ::"r"(SHARED(&barrier))); // here
}

using Accumulator = nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float>;

CASE(a_matrix_store_by_half_a_warp, "barrier-divergence: without all of its 32 lanes", "grid: 1, block: 16")
{
    Accumulator tile;
    nvcuda::wmma::fill_fragment(tile, 1);
    nvcuda::wmma::store_matrix_sync(sum, tile, 16, nvcuda::wmma::mem_row_major); // here
}

CASE(a_matrix_store_to_two_addresses, "illegal-access: different addresses", "grid: 1, block: 32")
{
    Accumulator tile;
    nvcuda::wmma::fill_fragment(tile, 1);
    nvcuda::wmma::store_matrix_sync(sum + T / 16 * 256, tile, 16, nvcuda::wmma::mem_row_major); // here
}

// Blocks that wait for each other have to fit the device together.

__device__ void wait_for_grid(int *arrived)
{
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < gridDim.x) // here
        ;
}

CASE(two_blocks_fit_a_multiprocessor, "clean", "grid: 264, block: 1, shared: 100000") { wait_for_grid(zero); }
CASE(shared_memory_leaves_no_room_for_more, "deadlock: no more than the 264", "grid: 265, block: 1, shared: 100000") { wait_for_grid(zero); }

// A macro puts all its barriers on one line.

#define EITHER_ARM() if (T < 32) { out[T] = 1; __syncthreads(); out[T + 64] = in[T]; } else { sum[T] = x[T]; __syncthreads(); raw[T] = 2; }
#define ONE_TOO_MANY() if (T < 32) { out[T] = 1; __syncthreads(); } out[T + 64] = in[T]; __syncthreads(); raw[T] = 2;

CASE(two_arms_of_a_macro, "barrier-divergence", "grid: 1, block: 64") { EITHER_ARM(); } // here
CASE(an_extra_barrier_in_a_macro, "barrier-divergence", "grid: 1, block: 64") { ONE_TOO_MANY(); } // here

CASE(an_unrolled_loop_of_unequal_length, "clean", "grid: 1, block: 64")
{
    int total = 0;
    for (int i = T; i < 64 * in[5] + 32; i += 64) {
        total += in[i];
        __syncthreads();
    }
    out[T] = total;
}

// Registers that were never set.

CASE(a_variable_set_in_one_arm, "uninitialized-read: a variable", "grid: 1, block: 32")
{
    float value;
    if (T < 20 + in[0])
        value = x[T];
    sum[T] = __shfl_xor_sync(ALL, value, 16); // here
}

CASE(a_variable_used_where_it_is_set, "clean", "grid: 1, block: 32")
{
    float value;
    if (T < 20 + in[0])
        value = x[T];
    __syncthreads();
    if (T < 19 + in[0])
        sum[T] = value;
}

__device__ __noinline__ float maybe_load(const float *x, bool wanted)
{
    float value;
    if (wanted)
        value = *(const volatile float *)x;
    return value * x[1]; // here
}

CASE(a_variable_unset_in_a_function, "uninitialized-read", "grid: 1, block: 32") { sum[T] = maybe_load(x + T, T < in[9]); }

// Garbage that steers a branch counts only where what the branch computes is kept.

template <class Function> __device__ void apply_to_padding(const float *x, float *sum, int kept, Function function)
{
    __shared__ float from[32], to[32];
    if (T < 20)
        from[T] = x[T];
    __syncthreads();
    to[T] = function(from[T]); // here
    __syncthreads();
    if (T < kept)
        sum[T] = to[kept - 1 - T];
}

__device__ float library_mix(float v) { return sinf(v) + tanf(v) + powf(fabsf(v), v) + erff(v) + fmodf(v, 3) + (float)cos((double)v) + (float)exp((double)v); }
__device__ float halvings(float v)
{
    int count = 0;
    for (; v > 1 && count < 200; v /= 2)
        count++;
    return count;
}

CASE(library_calls_on_padding, "clean", "grid: 1, block: 32") { apply_to_padding(x, sum, 20, [](float v) { return library_mix(v); }); }
CASE(library_calls_on_kept_garbage, "uninitialized-read", "grid: 1, block: 32") { apply_to_padding(x, sum, 21, [](float v) { return library_mix(v); }); }
CASE(a_loop_on_padding, "clean", "grid: 1, block: 32") { apply_to_padding(x, sum, 20, [](float v) { return halvings(v); }); }
CASE(a_loop_on_kept_garbage, "uninitialized-read", "grid: 1, block: 32") { apply_to_padding(x, sum, 21, [](float v) { return halvings(v); }); }

// A racing read counts only if its value reaches something.

template <bool keeps_last> __device__ void prefetching_loop(const int *in, int *out)
{
    __shared__ int tile[64];
    tile[T] = in[T];
    __syncthreads();
    int next = tile[63 - T], total = 0;
#pragma unroll 1
    for (int step = 0; step < in[2]; step++) {
        total += next;
        __syncthreads();
        asm volatile("ld.shared.b32 %0, [%1];" : "=r"(next) : "r"(SHARED(&tile[(T + 33 + step) % 64]))); // here
    }
    tile[T] = total;
    __syncthreads();
    out[T] = tile[63 - T] + (keeps_last ? next : 0);
}

CASE(a_prefetch_that_is_dropped, "note: reaches no store", "grid: 2, block: 64") { prefetching_loop<false>(in, out + 64 * B); }
CASE(a_prefetch_that_is_kept, "data-race", "grid: 2, block: 64") { prefetching_loop<true>(in, out + 64 * B); }

// Shadow memory keeps two reads, which here are seldom those of the one thread that uses its value.
CASE(one_used_read_among_many_dropped, "data-race", "grid: 1, block: 256")
{
    __shared__ int word;
    if (T == 0)
        word = 1;
    __syncthreads();
    int value;
    asm volatile("ld.shared.b32 %0, [%1];" : "=r"(value) : "r"(SHARED(&word))); // here
    if (T == 100)
        out[0] = value;
    if (T == 0)
        asm volatile("st.shared.b32 [%0], 1;" ::"r"(SHARED(&word)));
}

CASE(a_librarys_storage_used_twice, "data-race: library's scratch memory", "grid: 1, block: 128")
{
    using Reduce = cub::BlockReduce<int, 128>;
    __shared__ Reduce::TempStorage storage;
    int first = Reduce(storage).Sum(in[T]); // here
    int second = Reduce(storage).Sum(in[T + 128]);
    if (T == 0)
        out[0] = first + second;
}

CASE(registers_leave_no_room_for_more, "deadlock: no more than the 132", "grid: 133, block: 1024")
{
    int values[40];
    for (int i = 0; i < 40; i++)
        values[i] = ((const volatile int *)in)[T + i];
    if (T == 0)
        wait_for_grid(zero);
    __syncthreads();
    for (int i = 0; i < 40; i++)
        ((volatile int *)raw)[I % 16384] = values[i];
}
