// What the machine executes, and how it fails.
#include "data.h"

__constant__ int primes[4] = {2, 3, 5, 7};
__device__ int launches = 40;
__device__ const int *second_prime = &primes[1];

CASE(module_variables_start_afresh, "clean", "grid: 1, block: 4")
{
    assert(primes[T] == (T ? 2 * T + 1 : 2) && *second_prime == 3);
    assert(atomicAdd(&launches, 1) / 4 == 10);
}

CASE(threads_know_their_place, "clean", "grid: [2, 3, 2], block: [5, 3, 4]")
{
    int thread = (threadIdx.z * 3 + threadIdx.y) * 5 + threadIdx.x, lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    assert(lane == thread % 32 && gridDim.y == 3 && blockDim.z == 4);
    out[((blockIdx.z * 3 + blockIdx.y) * 2 + blockIdx.x) * 60 + thread] = thread;
}

__noinline__ __device__ int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

struct Pair {
    char tag;
    double value;
};

__noinline__ __device__ Pair doubled(Pair p)
{
    return {char(p.tag - 1), 2 * p.value};
}

__noinline__ __device__ int twice(int n)
{
    return 2 * n;
}

__device__ int (*const functions[])(int) = {fibonacci, twice};

CASE(calls_recur_and_go_through_pointers, "clean", "grid: 2, block: 40")
{
    int a = 0, b = 1, n = in[T] % 11;
    for (int k = 0; k < n; k++)
        b += a, a = b - a;
    assert(functions[in[T] % 2](n) == (in[T] % 2 ? 2 * n : a));
    Pair p = doubled({char(-in[T]), x[T]});
    assert(p.tag == char(-in[T] - 1) && p.value == 2.0 * x[T]);
}

__noinline__ __device__ int increment(int *p)
{
    return ++*p;
}

CASE(generic_pointers_reach_every_space, "clean", "grid: 2, block: 48")
{
    __shared__ int s[48];
    int local[8];
    for (int k = 0; k < 8; k++)
        local[k] = k;
    s[T] = 5;
    int *p = T % 3 == 0 ? &s[T] : T % 3 == 1 ? &local[in[T] % 8] : &out[I];
    assert(__isShared(p) == (T % 3 == 0) && __isGlobal(p) == (T % 3 == 2));
    assert(increment(p) == 1 + (T % 3 == 0 ? 5 : T % 3 == 1 ? in[T] % 8 : 0));
}

CASE(narrow_and_vector_accesses, "clean", "grid: 1, block: 32")
{
    __shared__ int4 s[32];
    s[T] = ((const int4 *)in)[T];
    s[T].y = -in[T];
    __syncwarp();
    const int4 *other = &s[T ^ 1];
    assert(other->w == 4 * (T ^ 1) + 4);
    assert((long long)((const volatile signed char *)other)[4] == -in[T ^ 1]);
    assert(((const volatile unsigned short *)other)[3] == 0xffff);
}

CASE(warp_functions, "clean", "grid: 1, block: 64")
{
    int lane = T % 32;
    assert(__shfl_up_sync(ALL, lane, 3, 8) == (lane % 8 < 3 ? lane : lane - 3));
    assert(__shfl_down_sync(ALL, lane, 5, 16) == (lane % 16 > 10 ? lane : lane + 5));
    assert(__shfl_sync(ALL, lane, 9, 4) == lane / 4 * 4 + 1);
    assert(__ballot_sync(ALL, lane % 2) == 0xaaaaaaaa && __any_sync(ALL, lane == 7) && !__all_sync(ALL, lane));
    assert(__match_any_sync(ALL, (long long)(lane / 8) << 40) == 0xffu << lane / 8 * 8);
    unsigned half = lane < 16 ? 0xffff : 0xffff0000;
    assert(__reduce_min_sync(half, -lane) == (lane < 16 ? -15 : -31));
    assert(__syncthreads_count(T % 4 == 0) == 16 && __syncthreads_or(T == 63) && !__syncthreads_and(T));
}

CASE(lanes_meet_at_different_shuffles, "clean", "grid: 1, block: 32")
{
    if (in[T] % 2)
        out[T] = __shfl_xor_sync(ALL, 100 + T, 1);
    else
        zero[T] = __shfl_xor_sync(ALL, 200 * T, 1);
    assert(in[T] % 2 ? out[T] == 200 * (T ^ 1) : zero[T] == 100 + (T ^ 1));
}

CASE(shuffle_that_half_the_mask_skips, "barrier-divergence+: lanes of a warp", "grid: 1, block: 32")
{
    if (T < 16)
        out[T] = __shfl_xor_sync(ALL, in[T], 1); // here
    __syncthreads();
    zero[T] = 1;
}

CASE(barriers_in_both_arms, "barrier-divergence", "grid: 1, block: 64")
{
    if (T < 32) {
        out[T] = 1;
        __syncthreads(); // here
        out[T + 64] = in[T];
    } else {
        atomicAdd(zero, 1);
        __syncthreads();
        sum[T] = x[T];
    }
}

CASE(exited_threads_count_as_arrived, "clean", "grid: 2, block: 128")
{
    __shared__ int s[128];
    s[T] = T;
    if (T >= 45)
        return;
    __syncthreads();
    assert(s[T + 64] == T + 64);
}

CASE(failed_assertion, "assert: `in[I] != 71` failed in thread (6,0,0) of block (1,0,0)", "grid: 2, block: 64")
{
    assert(in[I] != 71); // here
}

CASE(write_past_a_buffer, "illegal-access: sum[1024] reaches outside its 1024", "grid: 1, block: 1024")
{
    sum[T + 1] = 1; // here
}

CASE(read_before_a_buffer, "illegal-access: in[-1]", "grid: 1, block: 32")
{
    out[T] = in[int(T) - 1]; // here
}

CASE(one_shared_array_overruns_into_the_next, "illegal-access: byte 128 of a", "grid: 1, block: 33")
{
    __shared__ int a[32], b[64];
    a[T] = b[T] = 1; // here
    __syncthreads();
    out[T] = a[in[T] % 32] + b[in[T] % 32];
}

CASE(too_little_dynamic_shared_memory, "illegal-access: `shared`", "grid: 1, block: 32, shared: 32")
{
    extern __shared__ int dynamic[];
    dynamic[T] = 1; // here
}

CASE(misaligned_vector, "illegal-access: not aligned to 16", "grid: 1, block: 1")
{
    *(int4 *)out = *(const int4 *)(in + 1); // here
}

CASE(endless_recursion, "illegal-access: stack overflows", "grid: 1, block: 1")
{
    struct Local {
        __noinline__ __device__ static int descend(volatile int *p)
        {
            return *p ? 0 : descend(p) ^ *p; // here
        }
    };
    out[0] = Local::descend(zero);
}

CASE(a_missing_instruction_is_named, "unsupported: discard.global.L2", "grid: 1, block: 1")
{
    asm volatile("discard.global.L2 [%0], 128;" ::"l"(raw)); // here
}

CASE(a_handle_of_no_texture, "illegal-access: no texture", "grid: 1, block: 1")
{
    out[0] = tex1Dfetch<int>(in[0], 0); // here
}

CASE(unsupported_code_that_is_not_reached, "clean", "grid: 1, block: 1")
{
    if (zero[0])
        asm volatile("discard.global.L2 [%0], 128;" ::"l"(raw));
}

CASE(flag_that_nobody_sets, "deadlock: can never finish", "grid: 3, block: 64")
{
    if (T == 0)
        while (atomicAdd(zero, 0) == 0) // here
            ;
    __syncthreads();
}

CASE(lock_that_is_never_released, "deadlock", "grid: 2, block: 32")
{
    while (atomicCAS(zero, 0, 1) != 0) // here
        ;
}

CASE(whole_block_loops_on_a_flag_that_nobody_sets, "deadlock", "grid: 1, block: 64")
{
    while (!__syncthreads_or(T == 0 && atomicAdd(zero, 0))) // here
        ;
}

CASE(barrier_that_expects_too_many, "deadlock: barrier", "grid: 1, block: 96")
{
    if (T < 32)
        asm volatile("bar.sync 1, 64;"); // here
    else
        asm volatile("bar.sync 2, 96;");
}

__device__ void meet_whole_grid(int *count)
{
    if (T == 0) {
        atomicAdd(count, 1);
        while (atomicAdd(count, 0) < gridDim.x) // here
            ;
    }
    __syncthreads();
}

CASE(grid_that_fits_the_device_can_meet, "clean", "grid: 1000, block: 32")
{
    meet_whole_grid(zero);
}

CASE(grid_that_does_not_fit_cannot, "deadlock: blocks cannot start", "grid: 265, block: 1024")
{
    meet_whole_grid(zero);
}

CASE(bounded_wait_is_no_deadlock, "clean", "grid: 1, block: 1")
{
#pragma unroll 1
    for (int tries = 0; tries < 150000 && atomicAdd(zero, 0) == 0; tries++)
        ;
}

CASE(a_shared_index_below_zero, "illegal-access: byte -4 of a", "grid: 1, block: 32")
{
    __shared__ int a[32];
    a[(int)T - in[0]] = T; // here
    __syncthreads();
    out[T] = a[31 - T];
}

CASE(a_pointer_into_either_of_two_shared_arrays, "clean", "grid: 1, block: 32")
{
    __shared__ int a[32], b[32];
    int *from = a, *to = b;
    from[T] = T;
    for (int i = 0; i < in[4]; i++) {
        __syncthreads();
        to[T] = from[(T + 1) % 32];
        int *old = from;
        from = to;
        to = old;
    }
    assert(from[T] == (T + 5) % 32);
}

CASE(shared_memory_is_packed_from_zero, "clean", "grid: 1, block: 32, shared: 128")
{
    __shared__ int a[64];
    extern __shared__ int rest[];
    a[T] = rest[T] = T;
    assert(__cvta_generic_to_shared(a) == 0 && __cvta_generic_to_shared(rest) == sizeof a);
}

CASE(heap_of_a_block, "clean", "grid: 2, block: 64")
{
    __shared__ int *common;
    if (T == 0)
        common = new int[64];
    __syncthreads();
    int *volatile own = (int *)malloc(4);
    *own = T;
    common[T] = *own;
    free(own);
    __syncthreads();
    assert(common[63 - T] == 63 - T && (size_t)common % 16 == 0);
    __syncthreads();
    if (T == 0)
        delete[] common;
}

CASE(full_heap_gives_null, "clean", "grid: 1, block: 1")
{
    void *volatile first = malloc(5 << 20), *volatile second = malloc(5 << 20), *volatile huge = malloc(-in[0]);
    assert(first && !second && !huge);
    free(first);
    free(second);
    second = malloc(5 << 20);
    assert(second);
}

CASE(aligned_new, "clean", "grid: 1, block: 2")
{
    struct alignas(256) Wide {
        int value;
    };
    Wide *volatile wide = new Wide{7};
    assert((size_t)wide % 256 == 0 && wide->value == 7);
    delete wide;
}

CASE(heap_starts_undefined, "uninitialized-read", "grid: 1, block: 1")
{
    int *volatile fresh = new int[4];
    out[0] = fresh[in[0]]; // here
}

CASE(write_past_an_allocation, "illegal-access: outside its 8 bytes", "grid: 1, block: 3")
{
    volatile int *pair = new int[2];
    pair[T] = 1; // here
}

CASE(use_after_free, "illegal-access: has been freed", "grid: 1, block: 1")
{
    int *volatile gone = new int(1);
    delete gone;
    out[0] = *gone; // here
}

CASE(double_free, "illegal-access: freed already", "grid: 1, block: 1")
{
    void *volatile gone = malloc(4);
    free(gone);
    free(gone); // here
}

CASE(free_of_a_buffer, "illegal-access: no malloc in a kernel", "grid: 1, block: 1")
{
    free(zero); // here
}

// The counter makes the free come last in time, and orders nothing.
CASE(free_without_a_barrier, "data-race: and free of", "grid: 1, block: 64")
{
    __shared__ int *common;
    if (T == 0)
        common = new int(1);
    __syncthreads();
    out[T] = *common;
    if (atomicAdd(zero, 1) == 63)
        delete common; // here
}
