// The toolkit's own synchronisation: cuda::atomic_ref, cuda::barrier, cuda::pipeline and cooperative groups.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

#include "data.h"

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;
using cuda::memory_order_acquire;
using cuda::memory_order_relaxed;
using cuda::memory_order_release;
using Barrier = cuda::barrier<cuda::thread_scope_block>;

template <cuda::thread_scope SCOPE> __device__ void publish(int *zero, int *out, cuda::memory_order store, cuda::memory_order load)
{
    cuda::atomic_ref<int, SCOPE> flag(zero[0]);
    if (B == 0) {
        zero[1] = 42;
        flag.store(1, store);
    } else {
        while (!flag.load(load))
            ;
        out[B] = zero[1]; // here
    }
}
CASE(release_and_acquire, "clean", "grid: 3, block: 1") { publish<cuda::thread_scope_device>(zero, out, memory_order_release, memory_order_acquire); }
CASE(sequentially_consistent, "clean", "grid: 3, block: 1") { publish<cuda::thread_scope_system>(zero, out, cuda::memory_order_seq_cst, cuda::memory_order_seq_cst); }
CASE(relaxed_load, "data-race: never acquired", "grid: 3, block: 1") { publish<cuda::thread_scope_device>(zero, out, memory_order_release, memory_order_relaxed); }
CASE(relaxed_store, "data-race", "grid: 3, block: 1") { publish<cuda::thread_scope_device>(zero, out, memory_order_relaxed, memory_order_acquire); }
CASE(scope_is_too_narrow, "data-race: block scope", "grid: 3, block: 1") { publish<cuda::thread_scope_block>(zero, out, memory_order_release, memory_order_acquire); }

CASE(atomic_bytes_of_one_word, "clean", "grid: 4, block: 32")
{
    cuda::atomic_ref<unsigned char, cuda::thread_scope_device>(((unsigned char *)out)[T % 4]).fetch_add(1, memory_order_relaxed);
}

template <int REACH> __device__ void tiles(const int *in, int *out)
{
    __shared__ int s[128];
    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    s[T] = 0;
    __syncthreads();
    s[T] = cg::reduce(tile, in[T], cg::plus<int>());
    tile.sync();
    assert(s[T] == T / 8 * 64 + 36);
    out[I] = s[T ^ REACH]; // here
}
CASE(tile_sync, "clean", "grid: 2, block: 128") { tiles<7>(in, out); }
CASE(read_beyond_the_tile, "data-race", "grid: 2, block: 128") { tiles<8>(in, out); }

CASE(tiles_of_several_warps, "clean", "grid: 2, block: 256")
{
    auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    assert(cg::reduce(tile, 1, cg::plus<int>()) == 64);
}

CASE(coalesced_threads_share_an_atomic, "clean", "grid: 2, block: 64")
{
    if (in[I] % 3)
        return;
    auto group = cg::coalesced_threads();
    int first = group.thread_rank() == 0 ? atomicAdd(zero, group.size()) : 0;
    out[group.shfl(first, 0) + group.thread_rank()] = 1;
}

__device__ void across_the_grid(int *raw, int *out)
{
    raw[I] = I;
    cg::this_grid().sync(); // here
    out[I] = raw[gridDim.x * blockDim.x - 1 - I];
}
CASE(grid_sync, "clean", "grid: 200, block: 64, cooperative: true") { across_the_grid(raw, out); }
CASE(grid_sync_in_a_plain_launch, "assert: cooperative: true", "grid: 2, block: 64") { across_the_grid(raw, out); }

template <bool WAIT, typename Size> __device__ void copy_with_barrier(const int *in, int *out, Size size)
{
    __shared__ __align__(16) int s[128];
    __shared__ Barrier barrier;
    auto block = cg::this_thread_block();
    if (T == 0)
        init(&barrier, blockDim.x);
    block.sync();
    for (int round = 0; round < 3; round++) {
        cuda::memcpy_async(block, s, in + 128 * round, size, barrier);
        auto token = barrier.arrive();
        if (WAIT)
            barrier.wait(cuda::std::move(token));
        else
            block.sync();
        out[I] += s[127 - T]; // here
        if (!WAIT)
            barrier.wait(cuda::std::move(token));
        barrier.arrive_and_wait();
    }
    assert(out[I] == 3 * (128 - T) + 384);
}
CASE(copies_signal_a_barrier, "clean", "grid: 2, block: 64") { copy_with_barrier<true>(in, out, cuda::aligned_size_t<4>(512)); }
CASE(syncthreads_does_not_await_copies, "data-race: phase", "grid: 2, block: 64") { copy_with_barrier<false>(in, out, cuda::aligned_size_t<4>(512)); }
CASE(bulk_copy_signals_a_barrier, "clean", "grid: 2, block: 64") { copy_with_barrier<true>(in, out, cuda::aligned_size_t<16>(512)); }
CASE(syncthreads_does_not_await_a_bulk_copy, "data-race: phase", "grid: 2, block: 64") { copy_with_barrier<false>(in, out, cuda::aligned_size_t<16>(512)); }

template <bool EARLY> __device__ void two_stages(const int *in, int *out)
{
    __shared__ int s[2][64];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto block = cg::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &state);
    for (int fetched = 0, used = 0; used < 5; used++) {
        for (; fetched < 5 && fetched < used + 2; fetched++) {
            pipeline.producer_acquire();
            cuda::memcpy_async(block, s[fetched % 2], in + 64 * fetched, cuda::aligned_size_t<4>(256), pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        if (EARLY)
            pipeline.consumer_release();
        out[I] += s[used % 2][63 - T]; // here
        if (!EARLY)
            pipeline.consumer_release();
    }
}
CASE(pipeline, "clean", "grid: 2, block: 64") { two_stages<false>(in, out); }
CASE(stage_is_released_before_its_use, "data-race", "grid: 2, block: 64") { two_stages<true>(in, out); }
