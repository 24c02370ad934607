// The rules of the PTX manual's chapter on the memory model, one by one, each with a twin that differs in one point.
#include <cuda/atomic>
#include <cuda_pipeline.h>

#include "data.h"

#define DEVICE(word) cuda::atomic_ref<int, cuda::thread_scope_device>(word)
#define BLOCK(word) cuda::atomic_ref<int, cuda::thread_scope_block>(word)
#define VOLATILE(word) (*(volatile int *)&(word))
#define FLAG zero[0]
#define DATA zero[64]
#define RELAXED cuda::memory_order_relaxed
#define ACQUIRE cuda::memory_order_acquire
#define RELEASE cuda::memory_order_release
#define AWAIT(read, value) while ((read) != (value))

// Observation order: a release passes through updates, and not through stores.

template <bool update> __device__ void pass_on(int *zero, int *out)
{
    if (B == 0) {
        DATA = 7; // here
        DEVICE(FLAG).store(1, RELEASE);
    } else if (B == 1) {
        AWAIT(DEVICE(FLAG).load(RELAXED), 1);
        update ? (void)atomicAdd(&FLAG, 1) : DEVICE(FLAG).store(2, RELAXED);
    } else {
        AWAIT(DEVICE(FLAG).load(ACQUIRE), 2);
        out[0] = DATA;
    }
}

CASE(an_update_continues_a_release, "clean", "grid: 3, block: 1") { pass_on<true>(zero, out); }
CASE(a_store_ends_a_release, "data-race", "grid: 3, block: 1") { pass_on<false>(zero, out); }

CASE(the_releasers_own_store_continues_it, "clean", "grid: 2, block: 1")
{
    if (B == 0) {
        DATA = 7;
        DEVICE(FLAG).store(1, RELEASE);
        DEVICE(FLAG).store(2, RELAXED);
    } else {
        AWAIT(DEVICE(FLAG).load(ACQUIRE), 2);
        out[0] = DATA;
    }
}

CASE(a_release_covers_only_its_own_location, "data-race", "grid: 2, block: 1")
{
    if (B == 0) {
        DATA = 7; // here
        DEVICE(zero[1]).store(1, RELEASE);
        DEVICE(FLAG).store(1, RELAXED);
    } else {
        AWAIT(DEVICE(FLAG).load(ACQUIRE), 1);
        out[0] = DATA;
    }
}

CASE(a_write_after_the_fence_is_not_released, "data-race", "grid: 2, block: 1")
{
    if (B == 0) {
        __threadfence();
        DATA = 7; // here
        DEVICE(FLAG).store(1, RELAXED);
    } else {
        AWAIT(DEVICE(FLAG).load(ACQUIRE), 1);
        out[0] = DATA;
    }
}

CASE(a_reduction_acquires_nothing, "data-race", "grid: 2, block: 1")
{
    if (B == 0) {
        DATA = 7; // here
        DEVICE(FLAG).store(1, RELEASE);
        DEVICE(zero[1]).store(1, RELAXED);
    } else {
        AWAIT(DEVICE(zero[1]).load(RELAXED), 1);
        asm volatile("red.relaxed.gpu.add.s32 [%0], 1;" ::"l"(&FLAG) : "memory");
        asm volatile("fence.acq_rel.gpu;" ::: "memory");
        out[0] = DATA;
    }
}

// Causality order is transitive, even where the scopes differ, but each link needs a scope that covers its two threads.

template <bool wide> __device__ void relay(int *zero, int *out)
{
    if (B == 0 && T == 0) {
        DATA = 7; // here
        BLOCK(zero[1]).store(1, RELEASE);
    } else if (B == 0 && T == 32) {
        AWAIT(BLOCK(zero[1]).load(ACQUIRE), 1);
        wide ? __threadfence() : __threadfence_block();
        DEVICE(FLAG).store(1, RELAXED);
    } else if (B == 1 && T == 0) {
        AWAIT(DEVICE(FLAG).load(ACQUIRE), 1);
        out[0] = DATA;
    }
}

CASE(a_chain_may_widen_its_scope, "clean", "grid: 2, block: 64") { relay<true>(zero, out); }
CASE(a_chain_with_a_narrow_link, "data-race: only its own block", "grid: 2, block: 64") { relay<false>(zero, out); }

CASE(a_cluster_of_one_block_reaches_no_other, "data-race", "grid: 2, block: 1")
{
    if (B == 0) {
        DATA = 7; // here
        asm volatile("fence.acq_rel.cluster;" ::: "memory");
        DEVICE(FLAG).store(1, RELAXED);
    } else {
        AWAIT(DEVICE(FLAG).load(ACQUIRE), 1);
        out[0] = DATA;
    }
}

CASE(a_release_orders_earlier_reads_too, "clean", "grid: 2, block: 1")
{
    if (B == 0) {
        out[0] = DATA;
        DEVICE(FLAG).store(1, RELEASE);
    } else {
        AWAIT(DEVICE(FLAG).load(ACQUIRE), 1);
        DATA = 7;
    }
}

// A vector's elements, and the halves of a wide word, are flags of their own; their neighbours are not.

template <int polled> __device__ void set_two_flags(int *zero, int *out)
{
    if (B == 0) {
        DEVICE(zero[2]).store(1, RELAXED);
        DATA = 7; // here
        __threadfence();
        asm volatile("st.relaxed.gpu.v2.b32 [%0], {1, 1};" ::"l"(zero) : "memory");
    } else {
        AWAIT(DEVICE(zero[polled]).load(ACQUIRE), 1);
        out[0] = DATA;
    }
}

CASE(a_flag_in_a_vector, "clean", "grid: 2, block: 1") { set_two_flags<1>(zero, out); }
CASE(a_flag_beside_a_vector, "data-race", "grid: 2, block: 1") { set_two_flags<2>(zero, out); }

CASE(a_flag_in_half_of_a_word, "clean", "grid: 2, block: 1")
{
    if (B == 0) {
        DATA = 7;
        __threadfence();
        atomicAdd((unsigned long long *)zero, 1ull << 32);
    } else {
        AWAIT(DEVICE(zero[1]).load(ACQUIRE), 1);
        out[0] = DATA;
    }
}

// Data that passes through atomics needs fences too.

enum { NONE, WRITER, READER, BOTH };

template <int fences, int fetch> __device__ void last_block(int *zero, int *out)
{
    __shared__ bool last;
    atomicAdd(&DATA, 3);
    if (fences & WRITER)
        __threadfence();
    __syncthreads();
    if (T == 0)
        last = atomicInc((unsigned *)&FLAG, gridDim.x) == gridDim.x - 1;
    __syncthreads();
    if (last && T == 5) {
        if (fences & READER)
            __threadfence();
        out[0] = fetch == 0 ? atomicAdd(&DATA, 0) : fetch == 1 ? atomicExch(&DATA, 0) : DEVICE(DATA).load(RELAXED); // here
    }
}

CASE(a_total_after_a_fenced_ticket, "clean", "grid: 6, block: 64") { last_block<BOTH, 0>(zero, out); }
CASE(a_total_after_a_bare_ticket, "missing-fence: and another after", "grid: 6, block: 64") { last_block<NONE, 0>(zero, out); }
CASE(a_total_that_is_taken_and_reset, "missing-fence", "grid: 6, block: 64") { last_block<READER, 1>(zero, out); }
CASE(a_total_without_an_acquire, "missing-fence: add __threadfence() after", "grid: 6, block: 64") { last_block<WRITER, 2>(zero, out); }

CASE(an_atomic_message_with_relaxed_flag, "missing-fence", "grid: 2, block: 1")
{
    if (B == 0) {
        DEVICE(DATA).store(7, RELAXED); // here
        DEVICE(FLAG).store(1, RELAXED);
    } else {
        AWAIT(DEVICE(FLAG).load(RELAXED), 1);
        out[0] = DEVICE(DATA).load(RELAXED);
    }
}

CASE(a_lock_without_fences_around_atomics, "missing-fence+", "grid: 8, block: 1")
{
    AWAIT(atomicCAS(&FLAG, 0, 1), 0);
    atomicExch(&out[0], atomicAdd(&out[0], 0) + 1); // here
    atomicExch(&FLAG, 0);
}

CASE(a_bound_that_is_known_to_be_in_flux, "clean", "grid: 4, block: 32")
{
    for (int i; (i = atomicAdd(&FLAG, 1)) < 1000;)
        if (in[i] > DEVICE(out[0]).load(RELAXED))
            atomicMax(&out[0], in[i]);
}

CASE(a_ticket_beside_another_counter, "clean", "grid: 4, block: 32")
{
    atomicAdd(&DATA, 1);
    if (atomicAdd(&FLAG, 1) == 127)
        atomicAdd(&out[0], atomicAdd(&zero[1], 1) + 1);
}

CASE(a_volatile_glance_at_a_maximum, "clean", "grid: 4, block: 32")
{
    atomicMax(&out[0], max(VOLATILE(out[0]), in[I]));
}

// Only a flag that is really waited for is excused.

CASE(a_search_through_volatile_data, "data-race", "grid: 2, block: 1")
{
    if (B == 0) {
        VOLATILE(zero[20]) = 1; // here
    } else {
        int i = 0;
        while (i < 32 + in[0] && !VOLATILE(zero[i]))
            i++;
        out[0] = i;
    }
}

CASE(volatile_data_tested_after_an_unrelated_fence, "data-race", "grid: 2, block: 1")
{
    __threadfence();
    if (B == 0)
        VOLATILE(DATA) = 1; // here
    else if (VOLATILE(DATA))
        out[0] = 1;
}

CASE(one_thread_polls_for_its_block, "note: polls", "grid: 2, block: 64")
{
    __shared__ int seen;
    if (B == 0) {
        if (T == 0) {
            DATA = 7;
            __threadfence();
            VOLATILE(FLAG) = 1;
        }
        return;
    }
    int done;
    do {
        if (T == 0)
            seen = VOLATILE(FLAG);
        __syncthreads();
        done = seen;
        __syncthreads();
    } while (!done);
    __threadfence();
    out[T] = DATA;
}

CASE(a_loop_condition_that_is_reset, "data-race+", "grid: 1, block: 64")
{
    __shared__ volatile int changed;
    int value = in[T];
    do {
        if (T == 0)
            changed = 0; // here
        __syncthreads();
        if (value > 1) {
            value /= 2;
            changed = 1;
        }
        __syncthreads();
    } while (changed);
    out[T] = value;
}

// The smallest repair comes first.

template <bool before, bool after> __device__ void publish(int *zero, int *out)
{
    if (B == 0) {
        zero[64 + T] = 7; // here
        if (before)
            __syncthreads();
        if (T == 0)
            DEVICE(FLAG).store(1, RELEASE);
    } else {
        if (T == 0)
            AWAIT(DEVICE(FLAG).load(ACQUIRE), 1);
        if (after)
            __syncthreads();
        out[T] = zero[64 + T];
    }
}

CASE(one_thread_publishes_for_its_block, "clean", "grid: 2, block: 64") { publish<true, true>(zero, out); }
CASE(no_barrier_before_the_flag, "data-race: put __syncthreads() between the", "grid: 2, block: 64") { publish<false, true>(zero, out); }
CASE(no_barrier_after_the_flag, "data-race: put __syncthreads() after the", "grid: 2, block: 64") { publish<true, false>(zero, out); }

// Asynchronous copies.

template <bool waits> __device__ void take(int *zero, int *out)
{
    __shared__ int tile[32];
    __pipeline_memcpy_async(&tile[T], &zero[T], sizeof(int));
    __pipeline_commit();
    if (waits)
        __pipeline_wait_prior(0);
    zero[T] = 1; // here
    __pipeline_wait_prior(0);
    out[T] = tile[T];
}

CASE(a_source_overwritten_after_the_wait, "clean", "grid: 1, block: 32") { take<true>(zero, out); }
CASE(a_source_overwritten_before_the_wait, "data-race: asynchronous read", "grid: 1, block: 32") { take<false>(zero, out); }

CASE(two_copies_to_one_place, "data-race", "grid: 1, block: 32")
{
    __shared__ int tile[32];
    __pipeline_memcpy_async(&tile[T], &in[T], sizeof(int));
    __pipeline_memcpy_async(&tile[T], &in[T + 32], sizeof(int)); // here
    __pipeline_commit();
    __pipeline_wait_prior(0);
    out[T] = tile[T];
}

// Legal dependence on who came first.

CASE(a_look_back_over_floats, "atomic-order+", "grid: 64, block: 32")
{
    enum { EMPTY, OWN, PREFIX };
    auto state = [&](int block) { return cuda::atomic_ref<unsigned long long, cuda::thread_scope_device>(((unsigned long long *)zero)[block]); };
    auto pack = [](unsigned long long kind, float value) { return kind << 32 | __float_as_uint(value); };
    if (T > 0)
        return;
    float before = 0;
    state(B).store(pack(B ? OWN : PREFIX, x[B]), RELAXED);
    for (int block = B - 1; block >= 0;) {
        unsigned long long seen = state(block).load(RELAXED); // here
        if (seen >> 32 == EMPTY)
            continue;
        before += __uint_as_float(seen);
        block = seen >> 32 == PREFIX ? -1 : block - 1;
    }
    state(B).store(pack(PREFIX, before + x[B]), RELAXED);
    sum[B] = before + x[B];
}

CASE(a_volatile_look_back_over_floats, "atomic-order+", "grid: 64, block: 32")
{
    volatile unsigned long long *states = (unsigned long long *)zero;
    if (T > 0)
        return;
    float before = 0;
    states[B] = (B ? 1ull : 2ull) << 32 | __float_as_uint(x[B]);
    for (int block = B - 1; block >= 0;) {
        unsigned long long seen = states[block]; // here
        if (seen >> 32 != 0)
            before += __uint_as_float(seen);
        block = seen >> 32 == 2 ? -1 : block - (seen >> 32 == 1);
    }
    states[B] = 2ull << 32 | __float_as_uint(before + x[B]);
    sum[B] = before + x[B];
}
