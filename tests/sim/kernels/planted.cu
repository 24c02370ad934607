// Everyday kernels, each as it should be and with one defect planted.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/cub.cuh>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/semaphore>

#include "data.h"

namespace cg = cooperative_groups;

template <bool fenced> __device__ void ticket_lock(int *zero, int *out)
{
    volatile int *serving = zero + 1;
    int ticket = atomicAdd(zero, 1);
    while (*serving != ticket)
        ;
    __threadfence();
    out[0] += ticket; // here
    if (fenced)
        __threadfence();
    *serving = ticket + 1;
}

CASE(a_ticket_lock, "note", "grid: 6, block: 1") { ticket_lock<true>(zero, out); }
CASE(a_ticket_lock_without_release, "data-race", "grid: 6, block: 1") { ticket_lock<false>(zero, out); }

template <bool all_wait> __device__ void sense_reversing_barrier(int *zero, int *out)
{
    volatile int *generation = zero + 1;
    for (int round = 0; round < 3; round++) {
        zero[64 + round * 256 + I] = I + round; // here
        __syncthreads();
        if (T == 0) {
            __threadfence();
            if (atomicAdd(zero, 1) == gridDim.x - 1) {
                atomicExch(zero, 0);
                __threadfence();
                *generation = round + 1;
            }
            while (*generation <= round)
                ;
            __threadfence();
        }
        if (all_wait)
            __syncthreads();
        out[I] += zero[64 + round * 256 + 255 - I];
    }
}

CASE(a_barrier_for_the_grid, "note", "grid: 4, block: 64") { sense_reversing_barrier<true>(zero, out); }
CASE(a_grid_barrier_that_only_one_thread_awaits, "data-race: __syncthreads() after the", "grid: 4, block: 64") { sense_reversing_barrier<false>(zero, out); }

template <bool full> __device__ void ring_buffer(const int *in, int *zero, int *out)
{
    cuda::atomic_ref<int, cuda::thread_scope_device> head(zero[0]), tail(zero[1]);
    int *slots = zero + 64;
    for (int i = 0; i < 40; i++) {
        if (B == 0) {
            while (i - tail.load(full ? cuda::memory_order_acquire : cuda::memory_order_relaxed) >= 4)
                ;
            slots[i % 4] = in[i]; // here
            head.store(i + 1, cuda::memory_order_release);
        } else {
            while (head.load(cuda::memory_order_acquire) <= i)
                ;
            out[i] = slots[i % 4];
            tail.store(i + 1, cuda::memory_order_release);
        }
    }
}

CASE(a_ring_buffer, "clean", "grid: 2, block: 1") { ring_buffer<true>(in, zero, out); }
CASE(a_ring_buffer_that_reuses_slots_unordered, "data-race: never acquired", "grid: 2, block: 1") { ring_buffer<false>(in, zero, out); }

CASE(a_semaphore_around_a_count, "clean", "grid: 1, block: 64")
{
    __shared__ cuda::binary_semaphore<cuda::thread_scope_block> lock;
    if (T == 0)
        new (&lock) cuda::binary_semaphore<cuda::thread_scope_block>(1);
    __syncthreads();
    lock.acquire();
    out[0] += in[T];
    lock.release();
}

CASE(a_parent_search_by_atomics, "clean", "grid: 4, block: 32")
{
    auto root = [&](int node) {
        for (int parent; (parent = *(volatile int *)&zero[node]) != 0;)
            node = parent;
        return node;
    };
    for (int a = root(1 + I % 50), b = root(1 + in[I] * 7 % 50); a != b; a = root(a), b = root(b))
        if (atomicCAS(&zero[max(a, b)], 0, min(a, b)) == 0)
            atomicAdd(out, 1);
}

CASE(an_early_exit_on_a_hit, "clean", "grid: 4, block: 32")
{
    for (int i = I; i < 4000 && !atomicOr(zero, 0); i += 128)
        if (in[i] == 777) {
            atomicExch(out, 777);
            atomicExch(zero, 1);
        }
}

CASE(a_histogram_that_the_last_block_reads, "clean", "grid: 5, block: 64")
{
    __shared__ bool last;
    atomicAdd(&zero[64 + in[I] % 64], 1);
    __threadfence();
    __syncthreads();
    if (T == 0)
        last = atomicAdd(zero, 1) == gridDim.x - 1;
    __syncthreads();
    if (last) {
        __threadfence();
        out[T] = atomicAdd(&zero[64 + T], 0);
    }
}

CASE(a_histogram_read_without_fences, "missing-fence", "grid: 5, block: 64")
{
    __shared__ bool last;
    atomicAdd(&zero[64 + in[I] % 64], 1);
    __syncthreads();
    if (T == 0)
        last = atomicAdd(zero, 1) == gridDim.x - 1;
    __syncthreads();
    if (last)
        out[T] = atomicAdd(&zero[64 + T], 0); // here
}

CASE(a_countdown_to_a_maximum, "missing-fence", "grid: 1, block: 96")
{
    __shared__ int best, remaining;
    if (T == 0) {
        best = 0;
        remaining = 3;
    }
    __syncthreads();
    if (T % 32 == 0) {
        atomicMax(&best, in[T]);
        if (atomicSub(&remaining, 1) == 1)
            out[0] = atomicMax(&best, 0); // here
    }
}

CASE(a_float_total_after_a_grid_wait, "missing-fence+", "grid: 4, block: 1")
{
    atomicAdd(&sum[0], (float)in[B]);
    atomicAdd(zero, 1);
    while (atomicAdd(zero, 0) < gridDim.x)
        ;
    sum[1 + B] = atomicAdd(&sum[0], 0.0f); // here
}

template <int valid> __device__ void softmax_of_a_padded_row(const float *x, float *sum)
{
    __shared__ float row[32];
    if (T < 27)
        row[T] = x[T];
    __syncthreads();
    float weight = T < valid ? expf(row[T]) / (1 + logf(2 + row[T] * row[T])) : 0; // here
    float total = cg::reduce(cg::tiled_partition<32>(cg::this_thread_block()), weight, cg::plus<float>());
    sum[T] = weight / total;
}

CASE(a_softmax_that_masks_its_padding, "clean", "grid: 1, block: 32") { softmax_of_a_padded_row<27>(x, sum); }
CASE(a_softmax_whose_mask_is_one_too_wide, "uninitialized-read", "grid: 1, block: 32") { softmax_of_a_padded_row<28>(x, sum); }

CASE(garbage_that_chooses_a_local_element, "uninitialized-read", "grid: 1, block: 32")
{
    int counts[8] = {0};
    for (int i = 0; i < in[4]; i++)
        if (raw[T + i] > 0) // here
            counts[in[i] % 8]++;
    out[T] = counts[in[T] % 8];
}

CASE(garbage_that_decides_a_store, "uninitialized-read: a branch", "grid: 1, block: 32")
{
    if (sinf(raw[T]) > 0) // here
        out[T] = 1;
}

CASE(an_index_that_is_never_set, "uninitialized-read", "grid: 1, block: 32")
{
    int best;
    for (int i = 0; i < in[6]; i++)
        if (in[T + i] == 3)
            best = i;
    out[T] = in[best & 63]; // here
}

__device__ void halo_read(const int *in, int *out, int masked_lane)
{
    __shared__ int tile[65];
    tile[T] = in[T];
    __syncwarp();
    int right;
    asm volatile("ld.shared.b32 %0, [%1];" : "=r"(right) : "r"((unsigned)__cvta_generic_to_shared(&tile[T + 1]))); // here
    out[T] = T % 32 == masked_lane ? 0 : right;
}

CASE(a_halo_read_that_a_select_discards, "note: reaches no store", "grid: 1, block: 64") { halo_read(in, out, 30 + in[0]); }
CASE(a_halo_read_that_is_kept, "data-race+", "grid: 1, block: 64") { halo_read(in, out, 29 + in[0]); }

CASE(library_sort_scan_and_exchange_on_a_partial_tile, "clean", "grid: 2, block: 128")
{
    using Load = cub::BlockLoad<int, 128, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Sort = cub::BlockMergeSort<int, 128, 4>;
    using Scan = cub::BlockScan<int, 128>;
    using Store = cub::BlockStore<int, 128, 4, cub::BLOCK_STORE_TRANSPOSE>;
    __shared__ union {
        Load::TempStorage load;
        Sort::TempStorage sort;
        Scan::TempStorage scan;
        Store::TempStorage store;
    } storage;
    int items[4], valid = 400 + in[B];
    Load(storage.load).Load(in + 700 * B, items, valid, INT_MAX);
    __syncthreads();
    Sort(storage.sort).Sort(items, cuda::std::less<int>());
    __syncthreads();
    Scan(storage.scan).InclusiveSum(items, items);
    __syncthreads();
    Store(storage.store).Store(out + 512 * B, items, valid);
}

CASE(a_library_reduction_of_a_partial_tile, "clean", "grid: 1, block: 128")
{
    using Reduce = cub::BlockReduce<float, 128>;
    __shared__ Reduce::TempStorage storage;
    float item;
    if (T < 70 + in[0])
        item = x[T];
    float total = Reduce(storage).Sum(item, 70 + in[0]);
    if (T == 0)
        sum[0] = total;
}

CASE(a_library_scan_whose_storage_is_a_tile_too, "data-race: library's scratch memory", "grid: 1, block: 128")
{
    using Scan = cub::BlockScan<int, 128>;
    __shared__ union {
        Scan::TempStorage scan;
        int tile[256];
    } storage;
    int prefix;
    Scan(storage.scan).ExclusiveSum(in[T], prefix);
    storage.tile[T] = prefix; // here
    __syncthreads();
    out[T] = storage.tile[127 - T];
}

template <bool waits> __device__ void split_barrier(const int *in, int *out)
{
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ int tile[64];
    if (T == 0)
        init(&barrier, 64);
    __syncthreads();
    tile[T] = in[T]; // here
    auto token = barrier.arrive();
    if (waits)
        barrier.wait(std::move(token));
    out[T] = tile[63 - T];
}

CASE(a_split_barrier, "clean", "grid: 1, block: 64") { split_barrier<true>(in, out); }
CASE(a_split_barrier_without_its_wait, "data-race+", "grid: 1, block: 64") { split_barrier<false>(in, out); }

CASE(a_tile_loop_that_some_threads_leave_early, "barrier-divergence+", "grid: 1, block: 64")
{
    __shared__ int tile[64];
    int total = 0;
    for (int i = T; i < 64 * in[2] + 32; i += 64) {
        tile[T] = in[i];
        __syncthreads(); // here
        total += tile[T];
    }
    raw[T] = total;
    __syncthreads();
    out[T] = raw[63 - T];
}

#define TILE_LOOP() int total = 0; for (int i = T; i < 64 * in[2] + 32; i += 64) { tile[T] = in[i]; __syncthreads(); total += ((volatile int *)tile)[T]; } raw[T] = total; __syncthreads(); out[T] = raw[63 - T];

CASE(the_same_tile_loop_from_a_macro, "barrier-divergence+", "grid: 1, block: 64")
{
    __shared__ int tile[64];
    TILE_LOOP(); // here
}

CASE(a_warp_aggregated_append, "atomic-order", "grid: 2, block: 64")
{
    if (in[I] % 3 == 0) {
        auto active = cg::coalesced_threads();
        int base;
        if (active.thread_rank() == 0)
            base = atomicAdd(zero, active.size()); // here
        out[active.shfl(base, 0) + active.thread_rank()] = I;
    }
}

CASE(a_masked_shuffle_after_a_ballot, "clean", "grid: 1, block: 64")
{
    unsigned mask = __ballot_sync(ALL, T < 40 + in[0]);
    if (T < 40 + in[0])
        out[T] = __shfl_sync(mask, in[T], 0);
}

CASE(a_ballot_for_the_wrong_condition, "barrier-divergence+", "grid: 1, block: 64")
{
    unsigned mask = __ballot_sync(ALL, T < 40 + in[0]);
    if (T <= 40 + in[0])
        out[T] = __shfl_sync(mask, in[T], 0); // here
}

CASE(a_clamped_read_of_the_last_element, "note: reaches no store", "grid: 1, block: 64")
{
    int count = 40 + in[0], value;
    asm volatile("ld.global.b32 %0, [%1];" : "=r"(value) : "l"(&out[min((int)T, count - 1)]));
    if (T < count)
        out[T] = value + 1;
}
