// Tensor memory and cluster launch control. The values of tcgen05's operations are the concern of tests/tcgen05.
// Settings: archs: [sm_100a]
#include <cuda_fp16.h>

#include "hopper.h"

#define ALLOCATE(word, columns) \
    PTX("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;", "r"(SHARED(&word)), "r"(columns))
#define FREE(address, columns) PTX("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, %1;", "r"(address), "r"(columns))
#define LOAD_CELL(value, address) \
    asm volatile("tcgen05.ld.sync.aligned.32x32b.x1.b32 {%0}, [%1];" : "=r"(value) : "r"(address) : "memory")
#define STORE_CELL(address, value) PTX("tcgen05.st.sync.aligned.32x32b.x1.b32 [%0], {%1};", "r"(address), "r"(value))
#define WAIT_FOR(kind) PTX("tcgen05.wait::" kind ".sync.aligned;")

__device__ void synchronize()
{
    PTX("tcgen05.fence::before_thread_sync;");
    __syncthreads();
    PTX("tcgen05.fence::after_thread_sync;");
}

__device__ unsigned allocate(int columns)
{
    __shared__ unsigned address;
    if (T < 32)
        ALLOCATE(address, columns); // here
    synchronize();
    return address;
}

__device__ unsigned own_lanes(unsigned address) { return address + (T / 32 % 4 * 32 << 16); }

// No swizzle: core matrices lie 128 bytes apart along K, and 256 along M or N.
__device__ uint64_t descriptor(const void *matrix) { return SHARED(matrix) >> 4 | 8 << 16 | 16ull << 32 | 1ull << 46; }

enum Link { ALL_LINKS, PROXY, PRODUCT_WAIT, THREAD_FENCE, LOAD_WAIT, FIRST_VALUES, FREEING };

template <Link missing> __device__ void multiply_twice(float *sum)
{
    constexpr unsigned f16_into_f32_128x16 = 1 << 4 | 16 / 8 << 17 | 128 / 16 << 24;
    __shared__ __align__(128) half a[128 * 16], b[16 * 16];
    __shared__ uint64_t done;
    if (T == 0)
        INIT(done, 1);
    unsigned d = allocate(32), bits;
    for (int step = 0; step < 2; step++) {
        for (int i = T; i < 128 * 16; i += 128)
            a[i] = 1 + step;
        b[T] = b[128 + T] = 1;
        if (missing != PROXY)
            PROXY_FENCE();
        synchronize();
        if (T == 0) {
            PTX("{ .reg .pred p; setp.ne.u32 p, %4, 0; tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %2, %3, p; }", // here
                "r"(d), "l"(descriptor(a)), "l"(descriptor(b)), "r"(f16_into_f32_128x16), "r"(step + (missing == FIRST_VALUES)));
            PTX("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];", "r"(SHARED(&done)));
        }
        __syncwarp();
        if (missing != PRODUCT_WAIT)
            AWAIT(done, step);
        if (missing != THREAD_FENCE)
            PTX("tcgen05.fence::after_thread_sync;");
        LOAD_CELL(bits, own_lanes(d) + 3); // here
        if (missing != LOAD_WAIT || step == 1)
            WAIT_FOR("ld");
    }
    sum[T] = __uint_as_float(bits);
    assert(missing || sum[T] == 48);
    synchronize();
    if (T < 32 && missing != FREEING)
        FREE(d, 32);
}

CASE(two_products_in_tensor_memory, "clean", "grid: 1, block: 128") { multiply_twice<ALL_LINKS>(sum); }
CASE(a_tensor_core_with_no_proxy_fence, "data-race: fence.proxy.async", "grid: 1, block: 128") { multiply_twice<PROXY>(sum); }
CASE(a_product_that_is_not_awaited, "data-race+: tcgen05.commit", "grid: 1, block: 128") { multiply_twice<PRODUCT_WAIT>(sum); }
CASE(no_fence_after_the_wait, "note: after_thread_sync", "grid: 1, block: 128") { multiply_twice<THREAD_FENCE>(sum); }
CASE(cells_that_are_still_being_loaded, "data-race: tcgen05.wait::ld", "grid: 1, block: 128") { multiply_twice<LOAD_WAIT>(sum); }
CASE(a_product_added_to_undefined_cells, "uninitialized-read", "grid: 1, block: 128") { multiply_twice<FIRST_VALUES>(sum); }
CASE(tensor_memory_that_is_not_freed, "illegal-access: without having freed", "grid: 1, block: 128") { multiply_twice<FREEING>(sum); }

// Warps 0 and 4 have the same lanes.
template <bool waits> __device__ void pass_through_cells(const int *in, int *out)
{
    unsigned cells = allocate(32), value = 0;
    if (T < 32) {
        STORE_CELL(cells, in[T]); // here
        if (waits)
            WAIT_FOR("st");
    }
    synchronize();
    if (T >= 128) {
        LOAD_CELL(value, cells);
        WAIT_FOR("ld");
        assert(value == input(T - 128));
    }
    synchronize();
    if (T < 32)
        FREE(cells, 32);
}

CASE(cells_from_warp_to_warp, "clean", "grid: 2, block: 160") { pass_through_cells<true>(in, out); }
CASE(a_store_of_cells_that_is_not_awaited, "data-race: tcgen05.wait::st", "grid: 1, block: 160") { pass_through_cells<false>(in, out); }

CASE(the_lanes_of_another_warp, "illegal-access: its own 32 lanes", "grid: 1, block: 64")
{
    STORE_CELL(allocate(32), T); // here
}

CASE(columns_beyond_the_allocation, "illegal-access: not allocated", "grid: 1, block: 32")
{
    STORE_CELL(allocate(32) + 32, T); // here
}

// Each block takes over those that have not started, until there are none.
template <bool waits> __device__ void steal_blocks(int *out)
{
    __shared__ __align__(16) uint64_t response[2];
    __shared__ uint64_t answered;
    INIT(answered, 1);
    for (unsigned work = B, phase = 0, stolen = 1; stolen; phase ^= 1) {
        PROXY_FENCE();
        EXPECT(answered, sizeof response);
        PTX("clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [%0], [%1];", // here
            "r"(SHARED(response)), "r"(SHARED(&answered)));
        assert(out[work]++ == 0);
        if (waits)
            AWAIT(answered, phase);
        asm volatile("{ .reg .b128 r; .reg .pred p; mov.b128 r, {%2, %3};\n"
                     "clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 p, r; selp.u32 %0, 1, 0, p;\n"
                     "@p clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 %1, r; }"
                     : "=r"(stolen), "+r"(work) : "l"(response[0]), "l"(response[1]));
    }
}

CASE(work_stealing, "clean", "grid: 1000, block: 1, shared: 200000") { steal_blocks<true>(out); }
CASE(a_response_that_is_not_awaited, "data-race+", "grid: 1, block: 1") { steal_blocks<false>(out); }
