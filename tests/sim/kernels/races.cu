// Data races and their corrected twins, with CUDA's intrinsics alone.
#include "data.h"

template <bool SYNC> __device__ void reverse(const int *in, int *out)
{
    __shared__ int s[64];
    s[T] = 0;
    __syncthreads();
    s[T] = in[I];
    if (SYNC)
        __syncthreads();
    out[I] = s[63 - T]; // here
}
CASE(missing_barrier, "data-race: put __syncthreads()", "grid: 2, block: 64") { reverse<false>(in, out); }
CASE(barrier, "clean", "grid: 2, block: 64") { reverse<true>(in, out); }

template <int REACH> __device__ void within_halves(int *out)
{
    __shared__ int s[32];
    s[T] = 0;
    __syncwarp();
    s[T] = T;
    __syncwarp(T < 16 ? 0xffff : 0xffff0000);
    out[T] = s[T ^ REACH]; // here
}
CASE(syncwarp_orders_only_its_mask, "data-race: __syncwarp()", "grid: 1, block: 32") { within_halves<16>(out); }
CASE(syncwarp_orders_its_mask, "clean", "grid: 1, block: 32") { within_halves<15>(out); }

CASE(shuffle_orders_no_memory, "data-race", "grid: 1, block: 32")
{
    zero[T] = T;
    int other = __shfl_xor_sync(ALL, T, 1);
    out[T] = zero[other]; // here
}

CASE(volatile_maximum_in_lockstep, "data-race", "grid: 1, block: 32")
{
    __shared__ volatile int s[64];
    s[T] = s[T + 32] = in[T];
    __syncthreads();
#pragma unroll 1
    for (int d = 16; d > 0; d /= 2)
        if (T < d && s[T + d] > s[T]) // here
            s[T] = s[T + d];
    if (T == 0)
        out[0] = s[0];
}

CASE(one_of_many_readers_writes, "data-race", "grid: 1, block: 128")
{
    out[T] = zero[0];
    __syncwarp();
    if (T == 127)
        zero[0] = 1; // here
}

CASE(bytes_of_a_word_are_apart, "clean", "grid: 4, block: 32")
{
    ((char *)out)[4 * T + B] = 1;
}

CASE(byte_overlaps_a_vector, "data-race: out[3]", "grid: 2, block: 1")
{
    if (B)
        *(int4 *)out = make_int4(1, 2, 3, 4);
    else
        ((char *)out)[13] = 9; // here
}

CASE(writes_of_one_value, "note: same value", "grid: 4, block: 64") { out[0] = 1; }
CASE(lanes_write_different_values, "data-race", "grid: 1, block: 2") { out[0] = T; } // here

CASE(plain_clear_among_atomics, "data-race: only one of the two is atomic", "grid: 8, block: 32")
{
    if (I == 0)
        out[0] = 0; // here
    __syncthreads();
    atomicAdd(out, 1);
}

CASE(volatile_read_of_a_running_count, "atomic-order", "grid: 4, block: 32")
{
    atomicAdd(zero, 1);
    out[I] = *(volatile int *)zero; // here
}

enum Fences { NONE = 0, BEFORE = 1, AFTER = 2, BOTH = 3 };

template <int FENCES, typename Data> __device__ void pass_message(int *zero, int *out)
{
    volatile int *flag = zero;
    Data *data = zero + 32;
    if (B == 0) {
        *data = 42;
        if (FENCES & BEFORE)
            __threadfence();
        *flag = 1;
    } else {
        while (!*flag)
            ;
        if (FENCES & AFTER)
            __threadfence();
        out[B] = *data; // here
    }
}
CASE(volatile_flag_with_fences, "note: polls", "grid: 3, block: 1") { pass_message<BOTH, int>(zero, out); }
CASE(release_without_acquire, "data-race: never acquired", "grid: 3, block: 1") { pass_message<BEFORE, int>(zero, out); }
CASE(acquire_without_release, "data-race: release", "grid: 3, block: 1") { pass_message<AFTER, int>(zero, out); }
CASE(volatile_data_needs_no_acquire, "note: no fence of its own", "grid: 3, block: 1") { pass_message<BEFORE, volatile int>(zero, out); }
CASE(volatile_data_needs_a_release, "data-race", "grid: 3, block: 1") { pass_message<NONE, volatile int>(zero, out); }

enum Shape { LEADER_FENCES, ALL_FENCE, NO_BARRIER, WRITE_AFTER_FENCE };

template <Shape SHAPE> __device__ void last_block(int *zero, int *raw, int *out)
{
    __shared__ bool last;
    raw[I] = 1;
    if (SHAPE != LEADER_FENCES)
        __threadfence();
    if (SHAPE == WRITE_AFTER_FENCE)
        ((volatile int *)raw)[I] = 1;
    if (SHAPE != NO_BARRIER)
        __syncthreads();
    if (T == 0) {
        if (SHAPE == LEADER_FENCES)
            __threadfence();
        last = atomicAdd(zero, 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (!last)
        return;
    __threadfence();
    for (int b = 0; b < gridDim.x; b++)
        out[T] += raw[b * blockDim.x + T]; // here
    if (T == 0)
        *zero = 0;
}
CASE(leader_releases_the_block, "clean", "grid: 9, block: 64") { last_block<LEADER_FENCES>(zero, raw, out); }
CASE(barrier_passes_fences_on, "clean", "grid: 9, block: 64") { last_block<ALL_FENCE>(zero, raw, out); }
CASE(leader_does_not_wait_for_its_warp, "data-race+", "grid: 9, block: 32") { last_block<NO_BARRIER>(zero, raw, out); }
CASE(write_after_the_fence, "data-race", "grid: 9, block: 64") { last_block<WRITE_AFTER_FENCE>(zero, raw, out); }

template <bool FENCE> __device__ void lock_per_thread(int *lock, int *out)
{
    while (atomicCAS(lock, 0, 1) != 0)
        ;
    __threadfence();
    out[0] += 1; // here
    if (FENCE)
        __threadfence();
    atomicExch(lock, 0);
}
CASE(lanes_share_a_spin_lock, "clean", "grid: 6, block: 64") { lock_per_thread<true>(zero, out); }
CASE(unlock_without_a_fence, "data-race", "grid: 6, block: 64") { lock_per_thread<false>(zero, out); }

CASE(ticket_lock, "note", "grid: 12, block: 8")
{
    volatile int *serving = zero + 1;
    int ticket = atomicAdd(zero, 1);
    while (*serving != ticket)
        ;
    __threadfence();
    assert(out[0]++ == ticket);
    __threadfence();
    *serving = ticket + 1;
}

template <bool FENCE> __device__ void look_back(const int *in, int *state, int *values, int *out)
{
    __shared__ int tile;
    if (T == 0)
        tile = atomicAdd(state + 4096, 1);
    __syncthreads();
    if (T != 0)
        return;
    int before = 0, *own = values + 2 * tile;
    own[0] = in[tile];
    __threadfence();
    atomicExch(state + tile, 1);
    for (int other = tile - 1, seen = 0; other >= 0 && seen != 2; other--) {
        while ((seen = atomicAdd(state + other, 0)) == 0)
            ;
        __threadfence();
        before += values[2 * other + seen - 1]; // here
    }
    own[FENCE] = before + in[tile];
    __threadfence();
    atomicExch(state + tile, 1 + FENCE);
    out[tile] = before;
    assert(!FENCE || before == tile * (tile + 1) / 2);
}
CASE(look_back_scan, "clean", "grid: 300, block: 32") { look_back<true>(in, zero, raw, out); }
CASE(look_back_that_reuses_its_slot, "data-race", "grid: 40, block: 32") { look_back<false>(in, zero, raw, out); }

CASE(chain_of_blocks_in_grid_order, "clean", "grid: 500, block: 32")
{
    if (T != 0)
        return;
    while (B > 0 && atomicAdd(zero + B - 1, 0) == 0)
        ;
    __threadfence();
    out[B] = B ? out[B - 1] + out[0] : 1;
    __threadfence();
    atomicExch(zero + B, 1);
}

template <bool WAIT> __device__ void produce_and_consume(const int *in, int *out)
{
    __shared__ int slot[32];
    for (int round = 0; round < 3; round++) {
        if (T < 32) {
            if (WAIT && round > 0)
                asm volatile("bar.sync 2, 64;" ::: "memory");
            slot[T] = in[T + round]; // here
            asm volatile("bar.arrive 1, 64;" ::: "memory");
            if (!WAIT)
                asm volatile("bar.sync 2, 64;" ::: "memory");
        } else if (T < 64) {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            if (!WAIT)
                asm volatile("bar.arrive 2, 64;" ::: "memory");
            out[T] += slot[63 - T];
            if (WAIT && round < 2)
                asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
}
CASE(named_barriers, "clean", "grid: 1, block: 96") { produce_and_consume<true>(in, out); }
CASE(slot_is_freed_too_early, "data-race", "grid: 1, block: 96") { produce_and_consume<false>(in, out); }

CASE(maximum_by_swap, "note: first guess", "grid: 4, block: 64")
{
    int old = *out, guess;
    do {
        guess = old;
        old = atomicCAS(out, guess, __float_as_int(fmaxf(x[I], __int_as_float(guess))));
    } while (old != guess);
}

template <bool ATOMIC> __device__ void count_keys(const int *in, int *keys, int *out)
{
    int key = in[I] % 50 + 1;
    for (int slot = key % 7;; slot++) {
        int old = ATOMIC ? atomicCAS(keys + slot, 0, key) : keys[slot]; // here
        if (!ATOMIC && old == 0)
            keys[slot] = key;
        if (old == 0 || old == key) {
            atomicAdd(out + (ATOMIC ? keys[slot] : key), 1);
            return;
        }
    }
}
CASE(hash_table, "clean", "grid: 4, block: 64") { count_keys<true>(in, zero, out); }
CASE(hash_table_without_swap, "data-race", "grid: 4, block: 64") { count_keys<false>(in, zero, out); }

template <int PENDING> __device__ void copy_in_groups(const int *in, int *out)
{
    __shared__ int4 s[2][32];
    for (int k = 0; k < 2; k++) {
        unsigned to = __cvta_generic_to_shared(&s[k][T]);
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, 12;" ::"r"(to), "l"(in + 4 * T) : "memory");
        asm volatile("cp.async.commit_group;");
    }
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
    assert(s[0][T].z == 4 * T + 3 && s[0][T].w == 0);
    out[T] = s[1][T].x; // here
}
CASE(own_copy_is_awaited, "clean", "grid: 1, block: 32") { copy_in_groups<0>(in, out); }
CASE(own_copy_is_still_in_flight, "data-race: waited", "grid: 1, block: 32") { copy_in_groups<1>(in, out); }

template <bool SYNC> __device__ void multiply_tiles(float *sum)
{
    __shared__ __align__(16) unsigned ones[128];
    for (int k = T; k < 128; k += 32)
        ones[k] = 0x3c003c00; // here
    if (SYNC)
        __syncwarp();
    unsigned a[4], row = __cvta_generic_to_shared(ones + 4 * T);
    float d[4] = {};
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3])
                 : "r"(row)
                 : "memory");
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%4, %5}, {%0, %1, %2, %3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]));
    assert(d[0] == 16 && d[3] == 16);
    sum[T] = d[1];
}
CASE(ldmatrix_after_syncwarp, "clean", "grid: 1, block: 32") { multiply_tiles<true>(sum); }
CASE(ldmatrix_is_no_barrier, "data-race", "grid: 1, block: 32") { multiply_tiles<false>(sum); }

CASE(fault_that_follows_from_a_race, "data-race: may follow from the data race", "grid: 1, block: 256")
{
    __shared__ int place;
    if (T == 0)
        place = 1 << 30;
    __syncthreads();
    if (T == 255)
        place = in[in[in[0]]]; // here
    out[place + T] = 1;
}

CASE(fault_beside_a_race, "illegal-access+", "grid: 40, block: 32")
{
    sum[B * 30 + T] += 1; // here
}

template <int FENCES> __device__ void last_block_reads_sums(int *zero, int *out)
{
    atomicAdd(zero + 1, 1); // here
    if (FENCES & BEFORE)
        __threadfence();
    if (atomicAdd(zero, 1) != gridDim.x - 1)
        return;
    atomicAdd(zero + 1, 1);
    if (FENCES & AFTER)
        __threadfence();
    out[0] = zero[1];
}
CASE(own_last_atomic_orders_no_others, "data-race", "grid: 4, block: 1") { last_block_reads_sums<NONE>(zero, out); }
CASE(atomics_are_released_like_writes, "clean", "grid: 4, block: 1") { last_block_reads_sums<BOTH>(zero, out); }

CASE(lost_update_leaves_a_long_wait, "data-race", "grid: 4, block: 2")
{
    zero[0] += 1; // here
    for (int tries = 0; tries < 1 << 30 && atomicAdd(zero, 0) < 8; tries++)
        ;
}

CASE(ticket_in_shared_memory_lacks_its_fences, "data-race: needs __threadfence()", "grid: 4, block: 64")
{
    __shared__ int ticket;
    atomicAdd(zero + 1 + T, in[I]); // here
    __syncthreads();
    if (T == 0)
        ticket = atomicAdd(zero, 1);
    __syncthreads();
    if (ticket == gridDim.x - 1)
        out[T] = zero[1 + T];
}

CASE(late_write_to_an_input, "data-race", "grid: 1, block: 64")
{
    if (T == 32)
        out[0] = zero[0];
    for (int i = 0; T == 0 && i < in[999]; i++)
        out[1] += in[i];
    if (T == 0)
        zero[0] = 1; // here
}
