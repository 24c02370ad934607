// Correct kernels whose lanes diverge and meet again, which is where pauses could lead ptxas astray.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/warp/warp_scan.cuh>

namespace cg = cooperative_groups;

#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void coalesced(const int *x, int *y, int *length)
{
    if (x[INDEX] % 2 == 0)
        return;
    cg::coalesced_group group = cg::coalesced_threads();
    int first = 0;
    if (group.thread_rank() == 0)
        first = atomicAdd(length, group.size());
    y[group.shfl(first, 0) + group.thread_rank()] = INDEX + 1;
}

// ptxas aggregates this atomic by itself.
__global__ void appended(const int *x, int *y, int *length)
{
    if (x[INDEX] % 2)
        y[atomicAdd(length, 1)] = INDEX + 1;
}

__global__ void ballot(const int *x, int *y, int *length)
{
    bool chosen = x[INDEX] % 2;
    unsigned lanes = __ballot_sync(~0u, chosen), lane = threadIdx.x % 32;
    if (!chosen)
        return;
    int leader = __ffs(lanes) - 1, first = 0;
    if (lane == leader)
        first = atomicAdd(length, __popc(lanes));
    y[__shfl_sync(lanes, first, leader) + __popc(lanes & ((1u << lane) - 1))] = INDEX + 1;
}

__global__ void matched(const int *x, int *y, int *)
{
    int key = x[INDEX] % 5;
    unsigned peers = __match_any_sync(~0u, key);
    int value = x[INDEX ^ key];
    y[INDEX] = __shfl_sync(peers, value, __ffs(peers) - 1);
}

__global__ void tiles(const int *x, int *y, int *)
{
    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    int sum = 0, steps = tile.shfl(x[INDEX], 0) % 4;
    for (int step = 0; step <= steps; step++)
        sum += cg::reduce(tile, x[INDEX ^ step], cg::plus<int>());
    y[INDEX] = sum;
}

__global__ void scanned(const int *x, int *y, int *)
{
    using Scan = cub::WarpScan<int, 16>;
    __shared__ Scan::TempStorage storage[16];
    int value = x[INDEX];
    if (threadIdx.x / 16 % 2)
        Scan(storage[threadIdx.x / 16]).InclusiveSum(x[INDEX ^ 1], value);
    y[INDEX] = value;
}

__global__ void exchanged(const int *x, int *y, int *)
{
    __shared__ int board[256];
    int value = x[INDEX];
    for (int distance = 1; distance < 32; distance *= 2) {
        board[threadIdx.x] = value;
        __syncwarp();
        if (value % 3)
            value += board[threadIdx.x ^ distance];
        __syncwarp();
    }
    y[INDEX] = value;
}
