// Larger idioms as people write them, right and wrong.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/scan.h>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/atomic>
#include <cuda/semaphore>
#include <mma.h>

#include "data.h"

namespace cg = cooperative_groups;
namespace wmma = nvcuda::wmma;

template <bool WAIT_FOR_BLOCK> __device__ void grid_barrier(volatile int *state)
{
    if (WAIT_FOR_BLOCK)
        __syncthreads();
    if (T == 0) {
        int generation = state[1];
        __threadfence();
        if (atomicAdd((int *)state, 1) == gridDim.x - 1) {
            state[0] = 0;
            __threadfence();
            state[1] = generation + 1;
        } else {
            while (state[1] == generation)
                ;
        }
        __threadfence();
    }
    __syncthreads();
}

template <bool WAIT_FOR_BLOCK> __device__ void rotate(int *zero, int *out)
{
    for (int round = 0; round < 3; round++) {
        int next = out[(I + 70) % (gridDim.x * blockDim.x)]; // here
        grid_barrier<WAIT_FOR_BLOCK>(zero);
        out[I] = next + I;
        grid_barrier<WAIT_FOR_BLOCK>(zero);
    }
}
CASE(handmade_grid_barrier, "note", "grid: 10, block: 64") { rotate<true>(zero, out); }
CASE(grid_barrier_of_leaders_only, "data-race", "grid: 10, block: 64") { rotate<false>(zero, out); }

CASE(warp_looks_back_over_packed_words, "note", "grid: 150, block: 32")
{
    volatile long long *state = (long long *)zero;
    const long long own = 1ll << 32, total = 2ll << 32;
    if (T == 0)
        state[B] = own | in[B];
    int before = 0;
    for (int other = int(B) - 1 - T;; other -= 32) {
        long long word;
        do
            word = other >= 0 ? state[other] : total;
        while (__any_sync(ALL, word < own));
        unsigned done = __ballot_sync(ALL, word >= total);
        before += __reduce_add_sync(ALL, !done || T < __ffs(done) ? int(word) : 0);
        if (done)
            break;
    }
    if (T == 0)
        state[B] = total | (before + in[B]);
    assert(before == B * (B + 1) / 2);
}

template <bool ACQUIRE_SLOT> __device__ void ring_buffer(const int *in, int *out)
{
    __shared__ int slots[2][32];
    __shared__ volatile int made, used;
    if (T == 0)
        made = used = 0;
    __syncthreads();
    for (int item = 0; item < 6; item++) {
        if (T < 32) {
            while (ACQUIRE_SLOT && item - used >= 2)
                ;
            __threadfence_block();
            slots[item % 2][T] = in[item + T]; // here
        } else {
            while (made <= item)
                ;
            __threadfence_block();
            out[T] += slots[item % 2][63 - T];
        }
        __syncwarp();
        __threadfence_block();
        if (T % 32 == 0)
            (T ? used : made) = item + 1;
    }
}
CASE(warp_feeds_warp_through_flags, "note", "grid: 1, block: 64") { ring_buffer<true>(in, out); }
CASE(producer_overruns_the_ring, "data-race", "grid: 1, block: 64") { ring_buffer<false>(in, out); }

CASE(try_lock_per_bucket, "clean", "grid: 8, block: 64")
{
    int bucket = in[I] % 5;
    for (bool done = false; !done;)
        if (atomicExch(zero + bucket, 1) == 0) {
            __threadfence();
            out[bucket] += in[I];
            __threadfence();
            atomicExch(zero + bucket, 0);
            done = true;
        }
}

CASE(lock_is_tested_first_and_freed_by_a_volatile_store, "note", "grid: 20, block: 2")
{
    volatile int *lock = zero;
    while (*lock || atomicCAS(zero, 0, 1))
        __nanosleep(20);
    __threadfence();
    out[0] += 1;
    __threadfence();
    *lock = 0;
}

CASE(two_locks_guard_one_count, "data-race", "grid: 20, block: 1")
{
    while (atomicCAS(zero + B % 2, 0, 1))
        ;
    __threadfence();
    out[0] += 1; // here
    __threadfence();
    atomicExch(zero + B % 2, 0);
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> semaphore(1);

CASE(toolkit_semaphore, "clean", "grid: 12, block: 2")
{
    semaphore.acquire();
    out[0] += 1;
    semaphore.release();
}

CASE(atomic_wait_and_notify, "clean", "grid: 4, block: 1")
{
    cuda::atomic_ref<int, cuda::thread_scope_device> turn(*zero);
    for (int now; (now = turn.load(cuda::memory_order_acquire)) != B;)
        turn.wait(now, cuda::memory_order_relaxed);
    out[0] = 2 * out[0] + B;
    turn.store(B + 1, cuda::memory_order_release);
    turn.notify_all();
}

CASE(float_maximum_through_atomic_ref, "clean", "grid: 4, block: 64")
{
    cuda::atomic_ref<float, cuda::thread_scope_device>(*sum).fetch_max(x[I], cuda::memory_order_relaxed);
}

CASE(winner_of_a_maximum_writes_its_index, "data-race", "grid: 4, block: 64")
{
    if (atomicMax(zero, in[I]) < in[I])
        out[0] = I; // here
}

template <bool SYNC> __device__ void sort_and_scan(const int *in, int *out)
{
    using Sort = cub::BlockRadixSort<int, 64, 2>;
    using Scan = cub::BlockScan<int, 64>;
    __shared__ union {
        typename Sort::TempStorage sort;
        typename Scan::TempStorage scan;
    } storage;
    int keys[] = {in[T] * 37 % 128, (in[T] + 64) * 37 % 128};
    Sort(storage.sort).Sort(keys);
    if (SYNC)
        __syncthreads();
    Scan(storage.scan).ExclusiveSum(keys, keys); // here
    assert(!SYNC || keys[1] == T * (2 * T + 1));
    out[T] = keys[1];
}
CASE(cub_sort_then_scan, "clean", "grid: 1, block: 64") { sort_and_scan<true>(in, out); }
CASE(cub_storage_is_reused_too_soon, "data-race", "grid: 1, block: 64") { sort_and_scan<false>(in, out); }

template <bool WAIT> __device__ void group_copy(const int *in, int *out)
{
    __shared__ int s[100];
    auto block = cg::this_thread_block();
    cg::memcpy_async(block, s, in, sizeof s);
    if (WAIT)
        cg::wait(block);
    else
        block.sync();
    out[T] = cg::inclusive_scan(cg::labeled_partition(cg::tiled_partition<32>(block), T % 3), s[99 - T]); // here
}
CASE(group_waits_for_its_copy, "clean", "grid: 1, block: 64") { group_copy<true>(in, out); }
CASE(group_only_syncs, "data-race", "grid: 1, block: 64") { group_copy<false>(in, out); }

template <int ROWS, int DEPTH, bool CLEAR> __device__ void padded_product(float *sum)
{
    __shared__ __align__(32) half a[256], b[256];
    __shared__ __align__(32) float c[256];
    for (int k = T; k < 256; k += 32) {
        if (k / 16 < ROWS && k % 16 < DEPTH)
            a[k] = 1;
        b[k] = k % 16 < DEPTH;
    }
    __syncwarp();
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> right;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> product;
    if (CLEAR)
        wmma::fill_fragment(product, 0);
    wmma::load_matrix_sync(left, a, 16); // here
    wmma::load_matrix_sync(right, b, 16);
    wmma::mma_sync(product, left, right, product); // here
    wmma::store_matrix_sync(c, product, 16, wmma::mem_row_major);
    __syncwarp();
    sum[T] = c[T];
}
CASE(garbage_rows_are_not_used, "clean", "grid: 1, block: 32") { padded_product<2, 16, true>(sum); }
CASE(garbage_depth_is_multiplied_by_zero, "uninitialized-read", "grid: 1, block: 32") { padded_product<2, 10, true>(sum); }
CASE(fragment_is_never_filled, "uninitialized-read", "grid: 1, block: 32") { padded_product<2, 16, false>(sum); }

CASE(barrier_in_a_ragged_loop, "barrier-divergence", "grid: 1, block: 64")
{
    for (int k = T; k < in[99]; k += 64) {
        out[k] = k;
        __syncthreads(); // here
    }
    __syncthreads();
    zero[T] = 1;
}

CASE(group_sync_in_a_branch, "barrier-divergence", "grid: 1, block: 64")
{
    auto block = cg::this_thread_block();
    if (T < 16) {
        out[T] = 1;
        block.sync(); // here
    }
    zero[T] = 1;
    block.sync();
    sum[T] = 1;
}
