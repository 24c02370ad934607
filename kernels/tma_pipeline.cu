// c = a * transpose(b) on Hopper. One warp loads tiles with TMA into a ring of stages, and a warpgroup multiplies them
// with wgmma. Each stage has two mbarriers: `full` says that its tiles have landed, and `empty` that they have been
// used.
#include <cuda.h>
#include <cuda/ptx>
#include <cuda_fp16.h>

namespace ptx = cuda::ptx;

constexpr int TILE_M = 64, TILE_N = 16, TILE_K = 64, STAGES = 3, WARPGROUP = 128;

struct __align__(1024) Stage
{
    half a[TILE_M][TILE_K], b[TILE_N][TILE_K];
};

struct Ring {
    Stage stages[STAGES];
    uint64_t full[STAGES], empty[STAGES];
};

__device__ void wait(uint64_t *barrier, int round)
{
    while (!ptx::mbarrier_try_wait_parity(barrier, round % 2))
        ;
}

__device__ void load_tiles(Ring &ring, const CUtensorMap *a, const CUtensorMap *b, int steps)
{
    for (int step = 0; step < steps; step++) {
        int slot = step % STAGES, in_a[] = {step * TILE_K, int(blockIdx.y) * TILE_M},
            in_b[] = {step * TILE_K, int(blockIdx.x) * TILE_N};
        uint64_t *full = &ring.full[slot];
        if (step >= STAGES)
            wait(&ring.empty[slot], step / STAGES - 1);
        ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, full, sizeof(Stage));
        ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, ring.stages[slot].a, a, in_a, full);
        ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, ring.stages[slot].b, b, in_b, full);
    }
}

// Rows of 128 bytes with the 128-byte swizzle, in groups of eight that lie 1,024 bytes apart.
__device__ uint64_t descriptor(const half *tile)
{
    return (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4 | uint64_t(1024 >> 4) << 32 | uint64_t(1) << 62;
}

#define ACCUMULATORS(d) "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7])

__device__ void start_product(float (&d)[8], const Stage &stage)
{
    asm volatile("wgmma.fence.sync.aligned;" : ACCUMULATORS(d)::"memory");
#pragma unroll
    for (int k = 0; k < TILE_K; k += 16)
        asm volatile("wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, 1, "
                     "1, 1, 0, 0;"
                     : ACCUMULATORS(d)
                     : "l"(descriptor(&stage.a[0][k])), "l"(descriptor(&stage.b[0][k])));
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// A step's product stays in flight while the next is started, so what a step may release is the stage of the step
// before: `release_lag` has to be 1. The bug is a lag of 0, which lets TMA refill a stage that wgmma still reads.
template <int release_lag>
__global__ void pipelined_product(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                                  float *c, int n, int k)
{
    __shared__ Ring ring;
    if (threadIdx.x < STAGES) {
        ptx::mbarrier_init(&ring.full[threadIdx.x], 1);
        ptx::mbarrier_init(&ring.empty[threadIdx.x], WARPGROUP);
    }
    __syncthreads();
    if (threadIdx.x == WARPGROUP)
        load_tiles(ring, &a, &b, k / TILE_K);
    if (threadIdx.x >= WARPGROUP)
        return;

    float d[8] = {};
    for (int step = 0; step < k / TILE_K; step++) {
        wait(&ring.full[step % STAGES], step / STAGES);
        start_product(d, ring.stages[step % STAGES]);
        asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
        if (step >= release_lag)
            ptx::mbarrier_arrive(&ring.empty[(step - release_lag) % STAGES]);
    }
    asm volatile("wgmma.wait_group.sync.aligned 0;" : ACCUMULATORS(d)::"memory");
    int row = blockIdx.y * TILE_M + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
    int column = blockIdx.x * TILE_N + threadIdx.x % 4 * 2;
    for (int i = 0; i < 8; i++)
        c[(row + i / 2 % 2 * 8) * n + column + i / 4 * 8 + i % 2] = d[i];
}

__global__ void plain_product(const half *a, const half *b, float *c, int n, int k)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double sum = 0;
    for (int j = 0; j < k; j++)
        sum += double(__half2float(a[i / n * k + j])) * __half2float(b[i % n * k + j]);
    c[i] = sum;
}
