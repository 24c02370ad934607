// What a wgmma owns until it is waited for. Its values are the concern of tests/wgmma.
// Settings: archs: [sm_90a]
#include <cuda_fp16.h>

#include "hopper.h"

#define ACCUMULATORS(d) "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
#define WGMMA_FENCE(d) asm volatile("wgmma.fence.sync.aligned;" : ACCUMULATORS(d)::"memory")
#define WGMMA_COMMIT() PTX("wgmma.commit_group.sync.aligned;")
#define WGMMA_WAIT(d, pending) asm volatile("wgmma.wait_group.sync.aligned %4;" : ACCUMULATORS(d) : "n"(pending) : "memory")
#define WGMMA(d, a, b)                                                                                          \
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;" \
                 : ACCUMULATORS(d) : "l"(descriptor(a)), "l"(descriptor(b)) : "memory")

// No swizzle: core matrices lie 128 bytes apart along K, and 256 along M or N.
__device__ uint64_t descriptor(const void *matrix) { return SHARED(matrix) >> 4 | 8 << 16 | 16ull << 32; }

struct __align__(128) Stage {
    half a[64 * 16], b[8 * 16];

    // For 128 threads. Every element of the product is then 16 * value.
    __device__ void fill(int value)
    {
        for (int i = T % 128; i < 64 * 16; i += 128)
            a[i] = value;
        b[T % 128] = 1;
    }
};

enum Link { ALL_LINKS, PROXY, BARRIER, REGISTER_FENCE, COMMIT, WAIT, RELEASE };

template <Link missing> __device__ void multiply_twice(const float *x, float *sum)
{
    __shared__ Stage stage;
    float d[4] = {1, 2, 3, x[T]};
    for (int step = 0; step < 2; step++) {
        stage.fill(1 + step);
        if (missing != PROXY)
            PROXY_FENCE();
        if (missing != BARRIER)
            __syncthreads();
        if (missing != REGISTER_FENCE)
            WGMMA_FENCE(d);
        WGMMA(d, stage.a, stage.b); // here
        if (missing != COMMIT)
            WGMMA_COMMIT();
        if (missing != WAIT)
            WGMMA_WAIT(d, 0);
        if (missing != RELEASE)
            __syncthreads();
    }
    sum[T] = d[3];
    assert(missing || (d[0] == 49 && d[2] == 51));
}

CASE(two_products, "clean", "grid: 1, block: 128") { multiply_twice<ALL_LINKS>(x, sum); }
CASE(operands_with_no_proxy_fence, "data-race: fence.proxy.async", "grid: 1, block: 128") { multiply_twice<PROXY>(x, sum); }
CASE(operands_with_no_barrier, "data-race+", "grid: 1, block: 128") { multiply_twice<BARRIER>(x, sum); }
CASE(no_wgmma_fence, "data-race: wgmma.fence", "grid: 1, block: 128") { multiply_twice<REGISTER_FENCE>(x, sum); }
CASE(a_wait_with_no_commit, "data-race: an accumulator is used", "grid: 1, block: 128") { multiply_twice<COMMIT>(x, sum); }
CASE(a_commit_with_no_wait, "data-race: reads its operands until", "grid: 1, block: 128") { multiply_twice<WAIT>(x, sum); }
CASE(a_wait_covers_the_whole_warpgroup, "clean", "grid: 1, block: 128") { multiply_twice<RELEASE>(x, sum); }

template <int pending> __device__ void two_groups_in_flight(float *sum)
{
    __shared__ Stage stage;
    float first[4] = {}, second[4] = {};
    stage.fill(1);
    PROXY_FENCE();
    __syncthreads();
    WGMMA_FENCE(first);
    WGMMA_FENCE(second);
    WGMMA(first, stage.a, stage.b);
    WGMMA_COMMIT();
    WGMMA(second, stage.a, stage.b);
    WGMMA_COMMIT();
    WGMMA_WAIT(first, pending);
    sum[T] = first[0]; // here
    WGMMA_WAIT(second, 0);
    sum[128 + T] = second[0];
}

CASE(the_older_group_is_used, "clean", "grid: 1, block: 128") { two_groups_in_flight<1>(sum); }
CASE(a_pending_group_is_used, "data-race: an accumulator is used", "grid: 1, block: 128") { two_groups_in_flight<2>(sum); }

template <bool waits> __device__ void factors_in_registers(const int *in, float *sum)
{
    __shared__ Stage stage;
    float d[4] = {};
    stage.fill(0);
    PROXY_FENCE();
    __syncthreads();
#pragma unroll 1
    for (int step = 0; step < in[1]; step++) {
        unsigned a = 0x3c003c00 + step * 0x04000400;
        WGMMA_FENCE(d);
        asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, {%4, %4, %4, %4}, %5, 1, 1, 1, 0;"
                     : ACCUMULATORS(d) : "r"(a), "l"(descriptor(stage.b)) : "memory"); // here
        WGMMA_COMMIT();
        if (waits)
            WGMMA_WAIT(d, 0);
    }
    WGMMA_WAIT(d, 0);
    assert(d[1] == 48);
}

CASE(a_in_registers, "clean", "grid: 1, block: 128") { factors_in_registers<true>(in, sum); }
CASE(a_register_of_a_is_overwritten, "data-race: a register of A", "grid: 1, block: 128") { factors_in_registers<false>(in, sum); }

// Row 8 of A is never written, and decides d[2] of the first four threads.
template <int stored> __device__ void one_row_is_missing(float *sum)
{
    __shared__ Stage stage;
    float d[4] = {};
    for (int i = T; i < 64 * 16; i += 128)
        if (i / 8 != 16)
            stage.a[i] = 1;
    stage.b[T] = 1;
    PROXY_FENCE();
    __syncthreads();
    WGMMA_FENCE(d);
    WGMMA(d, stage.a, stage.b); // here
    WGMMA_COMMIT();
    WGMMA_WAIT(d, 0);
    sum[T] = d[stored];
}

CASE(an_undefined_row_that_is_discarded, "clean", "grid: 1, block: 128") { one_row_is_missing<0>(sum); }
CASE(an_undefined_row_that_is_stored, "uninitialized-read", "grid: 1, block: 128") { one_row_is_missing<2>(sum); }

CASE(half_a_warpgroup, "barrier-divergence+: four warps", "grid: 1, block: 64")
{
    __shared__ Stage stage;
    float d[4] = {};
    WGMMA_FENCE(d);
    WGMMA(d, stage.a, stage.b); // here
    WGMMA_COMMIT();
    WGMMA_WAIT(d, 0);
}

// The widest form has more operands than any other instruction.
CASE(a_product_of_256_columns, "clean", "grid: 1, block: 128")
{
    __shared__ __align__(128) half ones[256 * 16];
    for (int i = T; i < 256 * 16; i += 128)
        ones[i] = 1;
    PROXY_FENCE();
    __syncthreads();
#define EIGHT(n) "d" n "0, d" n "1, d" n "2, d" n "3, d" n "4, d" n "5, d" n "6, d" n "7"
#define SIXTY_FOUR(n) \
    EIGHT(n "0") ", " EIGHT(n "1") ", " EIGHT(n "2") ", " EIGHT(n "3") ", " EIGHT(n "4") ", " EIGHT(n "5") ", " EIGHT(n "6") ", " EIGHT(n "7")
    float last;
    asm volatile("{ .reg .f32 d<300>; wgmma.fence.sync.aligned;\n"
                 "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 {" SIXTY_FOUR("1") ", " SIXTY_FOUR("2") "}, %1, %1, 0, 1, 1, 0, 0;\n"
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; mov.f32 %0, d277; }"
                 : "=f"(last) : "l"(descriptor(ones)) : "memory");
    assert(last == 16);
}

template <int given_up_to> __device__ void trade_registers(int *out)
{
    if (T < 128)
        PTX("setmaxnreg.dec.sync.aligned.u32 %0;", "n"(given_up_to));
    else
        PTX("setmaxnreg.inc.sync.aligned.u32 240;"); // here
    __syncthreads();
    out[T] = 1;
}

CASE(registers_that_add_up, "clean", "grid: 1, block: 384") { trade_registers<24>(out); }
CASE(more_registers_than_there_are, "deadlock", "grid: 1, block: 384") { trade_registers<40>(out); }
