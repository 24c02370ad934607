// c = a * transpose(b) in tiles of 128 x 128, as tensor-core kernels for Ampere and for Hopper are written.
#include <cuda.h>
#include <cuda/ptx>
#include <cuda_fp16.h>

namespace ptx = cuda::ptx;

constexpr int TILE = 128, DEPTH = 64, STAGES = 3, THREADS = 256;

// Rows of 128 bytes with the 128-byte swizzle.
struct __align__(1024) Stage
{
    half a[TILE][DEPTH], b[TILE][DEPTH];
};

extern __shared__ Stage stages[];

__device__ unsigned chunk_at(const half (*tile)[DEPTH], int row, int chunk)
{
    return __cvta_generic_to_shared(&tile[row][(chunk ^ row % 8) * 8]);
}

__device__ void copy_tile(half (*tile)[DEPTH], const half *from, int k)
{
#pragma unroll
    for (int i = threadIdx.x; i < TILE * 8; i += THREADS)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(chunk_at(tile, i / 8, i % 8)),
                     "l"(from + i / 8 * k + i % 8 * 8));
}

__device__ void load_matrices(unsigned (&to)[4], unsigned address)
{
    asm volatile("ldmatrix.sync.aligned.x4.m8n8.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(address));
}

__device__ void multiply(float (&d)[4], const unsigned (&a)[4], const unsigned *b)
{
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
                 "{%0, %1, %2, %3};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

__device__ void store_fragment(float *c, int n, int row, int column, const float *d)
{
    float *first = c + (blockIdx.y * TILE + row + threadIdx.x % 32 / 4) * n + blockIdx.x * TILE + column +
                   threadIdx.x % 4 * 2;
    *(float2 *)first = {d[0], d[1]};
    *(float2 *)(first + 8 * n) = {d[2], d[3]};
}

// Each warp has 32 rows and 64 columns.
extern "C" __global__ void gemm_mma(const half *a, const half *b, float *c, int n, int k)
{
    int lane = threadIdx.x % 32, row = threadIdx.x / 64 * 32, column = threadIdx.x / 32 % 2 * 64;
    float d[2][8][4] = {};
    for (int step = 1 - STAGES; step < k / DEPTH; step++) {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2));
        __syncthreads();
        if (int next = step + STAGES - 1; next < k / DEPTH) {
            copy_tile(stages[next % STAGES].a, a + blockIdx.y * TILE * k + next * DEPTH, k);
            copy_tile(stages[next % STAGES].b, b + blockIdx.x * TILE * k + next * DEPTH, k);
        }
        asm volatile("cp.async.commit_group;");
        if (step < 0)
            continue;
        const Stage &stage = stages[step % STAGES];
#pragma unroll
        for (int chunk = 0; chunk < 8; chunk += 2) {
            unsigned left[2][4], right[4];
            for (int i = 0; i < 2; i++)
                load_matrices(left[i], chunk_at(stage.a, row + 16 * i + lane % 16, chunk + lane / 16));
#pragma unroll
            for (int j = 0; j < 8; j += 2) {
                load_matrices(right, chunk_at(stage.b, column + 8 * j + lane / 16 * 8 + lane % 8, chunk + lane / 8 % 2));
                for (int i = 0; i < 4; i++)
                    multiply(d[i / 2][j + i % 2], left[i / 2], right + i % 2 * 2);
            }
        }
    }
#pragma unroll
    for (int i = 0; i < 16; i++)
        store_fragment(c, n, row + i / 8 * 16, column + i % 8 * 8, d[i / 8][i % 8]);
}

__device__ uint64_t descriptor(const half *tile)
{
    return (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4 | uint64_t(1024 >> 4) << 32 | uint64_t(1) << 62;
}

#define FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define ACCUMULATORS SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)

__device__ void multiply_tiles(float (&d)[64], const half *a, const half *b)
{
    asm volatile("wgmma.fence.sync.aligned;" : ACCUMULATORS::"memory");
#pragma unroll
    for (int k = 0; k < DEPTH; k += 16)
        asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
                     "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
                     "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
                     "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
                     "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
                     "}, %64, %65, 1, 1, 1, 0, 0;"
                     : ACCUMULATORS
                     : "l"(descriptor(a + k)), "l"(descriptor(b + k)));
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 0;" : ACCUMULATORS::"memory");
}

__device__ void wait(uint64_t *barrier, int round)
{
    while (!ptx::mbarrier_try_wait_parity(barrier, round % 2))
        ;
}

// Two warpgroups have 64 rows each, and one more warp loads.
extern "C" __global__ void gemm_wgmma(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                                      float *c, int n, int k)
{
    __shared__ uint64_t full[STAGES], empty[STAGES];
    if (threadIdx.x < STAGES) {
        ptx::mbarrier_init(&full[threadIdx.x], 1);
        ptx::mbarrier_init(&empty[threadIdx.x], THREADS);
    }
    __syncthreads();
    for (int step = 0; threadIdx.x == THREADS && step < k / DEPTH; step++) {
        int slot = step % STAGES, in_a[] = {step * DEPTH, int(blockIdx.y) * TILE},
            in_b[] = {step * DEPTH, int(blockIdx.x) * TILE};
        if (step >= STAGES)
            wait(&empty[slot], step / STAGES - 1);
        ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &full[slot], sizeof(Stage));
        ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, stages[slot].a, &a, in_a, &full[slot]);
        ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, stages[slot].b, &b, in_b, &full[slot]);
    }
    if (threadIdx.x >= THREADS)
        return;
    float d[64] = {};
    for (int step = 0; step < k / DEPTH; step++) {
        wait(&full[step % STAGES], step / STAGES);
        multiply_tiles(d, stages[step % STAGES].a[threadIdx.x / 128 * 64], stages[step % STAGES].b[0]);
        ptx::mbarrier_arrive(&empty[step % STAGES]);
    }
#pragma unroll
    for (int j = 0; j < 16; j++)
        store_fragment(c, n, threadIdx.x / 32 * 16, 8 * j, d + 4 * j);
}
