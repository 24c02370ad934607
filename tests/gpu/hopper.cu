// Kernels for tensor maps, wgmma, clusters and dependent launches. Each wait is bounded, so that none can hang a GPU.
#include <cuda.h>
#include <cuda_fp16.h>

__device__ unsigned shared_address(const void *p) { return unsigned(__cvta_generic_to_shared(p)); }

__device__ void init(unsigned barrier, int count)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(count) : "memory");
    asm volatile("fence.proxy.async;" ::: "memory");
}

__device__ void arrive(unsigned barrier)
{
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

__device__ void expect(unsigned barrier, int bytes)
{
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

__device__ void await(unsigned barrier, unsigned parity)
{
    asm volatile("{ .reg .pred p; .reg .u32 tries; mov.u32 tries, 0;\n"
                 "again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @p bra done;\n"
                 "add.u32 tries, tries, 1; setp.lt.u32 p, tries, 100000; @p bra again; trap;\n"
                 "done: }" ::"r"(barrier), "r"(parity) : "memory");
}

__device__ bool elect()
{
    unsigned is_leader;
    asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(is_leader));
    return is_leader;
}

__device__ void load_tile(unsigned to, const CUtensorMap *map, int x, int y, unsigned barrier)
{
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                 ::"r"(to), "l"(map), "r"(x), "r"(y), "r"(barrier) : "memory");
}

// Rows of 128 bytes, swizzled, in groups of eight.
__device__ uint64_t descriptor(unsigned address) { return (address & 0x3ffff) >> 4 | 64ull << 32 | 1ull << 62; }

struct Operands {
    int depth;
    CUtensorMap a, b;
    float *c;
};

// c = a * transpose(b), for 128 rows of a and the 16 of b. One warpgroup loads, and two multiply.
template <bool RELEASES_EARLY> __global__ void __launch_bounds__(384, 1) product(const __grid_constant__ Operands in)
{
    constexpr int A_BYTES = 128 * 128, STAGE_BYTES = A_BYTES + 16 * 128;
    __shared__ __align__(1024) char stages[2][STAGE_BYTES];
    __shared__ uint64_t full[2], empty[2];
    int group = __shfl_sync(~0u, threadIdx.x / 128, 0), steps = in.depth / 64;
    if (threadIdx.x < 2) {
        init(shared_address(&full[threadIdx.x]), 1);
        init(shared_address(&empty[threadIdx.x]), 256);
    }
    __syncthreads();
    if (group == 0) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
        if (threadIdx.x < 32 && elect())
            for (int step = 0; step < steps; step++) {
                unsigned stage = shared_address(stages[step % 2]), landed = shared_address(&full[step % 2]);
                if (step >= 2)
                    await(shared_address(&empty[step % 2]), (step / 2 - 1) % 2);
                expect(landed, STAGE_BYTES);
                load_tile(stage, &in.a, 64 * step, 128 * blockIdx.x, landed);
                load_tile(stage + A_BYTES, &in.b, 64 * step, 0, landed);
            }
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
        float d[8] = {};
        for (int step = 0; step < steps; step++) {
            unsigned stage = shared_address(stages[step % 2]);
            await(shared_address(&full[step % 2]), step / 2 % 2);
            if (RELEASES_EARLY)
                arrive(shared_address(&empty[step % 2]));
            asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
            for (int k = 0; k < 4; k++)
                asm volatile("wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, 1, 1, 1, 0, 0;"
                             : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7])
                             : "l"(descriptor(stage + (group - 1) * 64 * 128 + 32 * k)), "l"(descriptor(stage + A_BYTES + 32 * k)));
            // The products of this step stay in flight while the stage of the step before is released.
            asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
            if (!RELEASES_EARLY && step > 0)
                arrive(shared_address(&empty[(step - 1) % 2]));
        }
        asm volatile("wgmma.wait_group.sync.aligned 0;"
                     : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7]) :: "memory");
        int row = 128 * blockIdx.x + (threadIdx.x - 128) / 32 * 16 + threadIdx.x % 32 / 4;
        for (int i = 0; i < 8; i++)
            in.c[(row + i / 2 % 2 * 8) * 16 + i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2] = d[i];
    }
}

__global__ void plain_product(const half *a, const half *b, float *c, int depth)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < depth; k++)
        sum += float(a[i / 16 * depth + k]) * float(b[i % 16 * depth + k]);
    c[i] = sum;
}

// Adds 1 to a tile of 32 x 4. One map comes by value, and one by pointer.
__global__ void add_to_tile(const __grid_constant__ CUtensorMap from, const CUtensorMap *to)
{
    __shared__ __align__(128) int tile[128];
    __shared__ uint64_t landed;
    if (threadIdx.x == 0) {
        init(shared_address(&landed), 1);
        expect(shared_address(&landed), sizeof tile);
        load_tile(shared_address(tile), &from, 0, 4 * blockIdx.x, shared_address(&landed));
    }
    __syncthreads();
    await(shared_address(&landed), 0);
    tile[threadIdx.x] += 1;
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    if (threadIdx.x == 0)
        asm volatile("fence.proxy.tensormap::generic.acquire.sys [%0], 128;\n"
                     "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];\n"
                     "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
                     ::"l"(to), "r"(0), "r"(4 * blockIdx.x), "r"(shared_address(tile)) : "memory");
}

// Each block posts its values to the next of its cluster. The first barrier only says that all have started.
template <bool WAITS> __global__ void pass_on(const int *x, int *y)
{
    __shared__ int mailbox[128];
    int i = blockIdx.x * 128 + threadIdx.x;
    asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::: "memory");
    unsigned next = (__clusterRelativeBlockRank() + 1) % __clusterSizeInBlocks();
    ((int *)__cluster_map_shared_rank(mailbox, next))[threadIdx.x] = x[i];
    asm volatile("barrier.cluster.arrive.aligned;" ::: "memory");
    if (!WAITS)
        y[i] = mailbox[threadIdx.x];
    asm volatile("barrier.cluster.wait.aligned;" ::: "memory");
    if (WAITS)
        y[i] = mailbox[threadIdx.x];
}

__global__ void plain_pass_on(const int *x, int *y, int size)
{
    y[(blockIdx.x / size * size + (blockIdx.x + 1) % size) * 128 + threadIdx.x] = x[blockIdx.x * 128 + threadIdx.x];
}

template <bool WAITS> __global__ void add(const int *x, int *y, int amount)
{
    asm volatile("griddepcontrol.launch_dependents;");
    if (WAITS)
        asm volatile("griddepcontrol.wait;" ::: "memory");
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] = x[i] + amount;
}

// Sees the flag only if the launch after it starts before it has ended.
__global__ void watch_flag(int *flag, int *y)
{
    asm volatile("griddepcontrol.launch_dependents;");
    int seen = 0;
    for (int tries = 0; tries < 1000000 && !seen; tries++)
        seen = atomicAdd(flag, 0);
    *y = seen;
}

__global__ void raise_flag(int *flag)
{
    atomicExch(flag, 1);
    asm volatile("griddepcontrol.wait;" ::: "memory");
}
