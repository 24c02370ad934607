// Bulk copies, their groups and proxies, and tensor maps that are made on the device.
// Settings: archs: [sm_90a]
#include "hopper.h"

enum Link { ALL_LINKS, FENCE, BARRIER, WAIT, LAST_WAIT, FENCE_IN_WRONG_SPACE };

// Two tiles leave through one buffer.
template <Link missing> __device__ void store_tiles(const int *in, int *out)
{
    __shared__ __align__(16) int tile[64];
    for (int step = 0; step < 2; step++) {
        if (T == 0 && missing != WAIT)
            BULK_WAIT_READ(0);
        __syncthreads();
        tile[T] = in[64 * step + T];
        if (missing == FENCE_IN_WRONG_SPACE)
            PTX("fence.proxy.async.global;");
        else if (missing != FENCE)
            PTX("fence.proxy.async.shared::cta;");
        if (missing != BARRIER)
            __syncthreads();
        if (T == 0) {
            BULK_STORE(out + 64 * step, tile, sizeof tile); // here
            BULK_COMMIT();
        }
    }
    if (T == 0 && missing != LAST_WAIT)
        BULK_WAIT_READ(0);
}

CASE(bulk_stores, "clean", "grid: 1, block: 64") { store_tiles<ALL_LINKS>(in, out); }
CASE(a_bulk_store_with_no_proxy_fence, "data-race: fence.proxy.async", "grid: 1, block: 64") { store_tiles<FENCE>(in, out); }
CASE(a_proxy_fence_for_the_other_space, "data-race: fence.proxy.async", "grid: 1, block: 64") { store_tiles<FENCE_IN_WRONG_SPACE>(in, out); }
CASE(a_bulk_store_with_no_barrier, "data-race+", "grid: 1, block: 64") { store_tiles<BARRIER>(in, out); }
CASE(a_source_that_is_refilled_too_soon, "data-race: wait_group.read", "grid: 1, block: 64") { store_tiles<WAIT>(in, out); }
CASE(an_exit_during_a_bulk_store, "data-race: still be in use", "grid: 1, block: 64") { store_tiles<LAST_WAIT>(in, out); }

template <bool waits_for_writes, int pending> __device__ void read_back(const int *in, int *raw, int *out)
{
    __shared__ __align__(16) int tile[32];
    tile[T] = in[T];
    PROXY_FENCE();
    __syncwarp();
    for (int group = 0; T == 0 && group < 2; group++) {
        BULK_STORE(raw + 32 * group, tile, sizeof tile);
        BULK_COMMIT();
    }
    if (waits_for_writes)
        BULK_WAIT(pending);
    else
        BULK_WAIT_READ(pending);
    __syncwarp();
    out[T] = raw[31 - T]; // here
    BULK_WAIT(0);
}

CASE(the_older_group_is_read_back, "clean", "grid: 1, block: 32") { read_back<true, 1>(in, raw, out); }
CASE(a_group_that_is_still_pending, "data-race", "grid: 1, block: 32") { read_back<true, 2>(in, raw, out); }
CASE(a_wait_for_reads_covers_no_write, "data-race: a wait with .read", "grid: 1, block: 32") { read_back<false, 0>(in, raw, out); }

template <int expected, bool fenced> __device__ void load_what_was_written(int *raw, int *out)
{
    __shared__ __align__(16) int tile[64];
    __shared__ uint64_t landed;
    if (T == 0)
        INIT(landed, 1);
    raw[T] = T;
    if (fenced)
        PTX("fence.proxy.async.global;");
    __syncthreads();
    if (T == 0) {
        EXPECT(landed, expected);
        BULK_LOAD(tile, raw, 128, landed); // here
        BULK_LOAD(tile + 32, raw + 32, 128, landed); // here
    }
    AWAIT(landed, 0); // here
    out[T] = tile[63 - T];
}

CASE(a_bulk_load_of_fenced_writes, "clean", "grid: 1, block: 64") { load_what_was_written<256, true>(raw, out); }
CASE(a_bulk_load_of_unfenced_writes, "data-race: fence.proxy.async", "grid: 1, block: 64") { load_what_was_written<256, false>(raw, out); }
CASE(too_few_bytes_are_expected, "data-race+", "grid: 1, block: 64") { load_what_was_written<128, true>(raw, out); }
CASE(too_many_bytes_are_expected, "deadlock", "grid: 1, block: 64") { load_what_was_written<512, true>(raw, out); }

template <bool gathers_lanes> __device__ void one_lane_releases_the_stage(const int *in, int *out)
{
    __shared__ __align__(16) int stage[32];
    __shared__ uint64_t full, empty;
    if (T == 0) {
        INIT(full, 1);
        INIT(empty, 1);
    }
    __syncthreads();
    for (int step = 0; step < 2; step++)
        if (T < 32) {
            AWAIT(full, step);
            out[T] += stage[T]; // here
            PROXY_FENCE();
            if (gathers_lanes)
                __syncwarp();
            if (T == 0)
                ARRIVE(empty);
        } else {
            EXPECT(full, sizeof stage);
            BULK_LOAD(stage, in + 32 * step, sizeof stage, full);
            AWAIT(empty, step);
        }
}

CASE(a_warp_that_releases_as_one, "clean", "grid: 1, block: 33") { one_lane_releases_the_stage<true>(in, out); }
CASE(a_lane_that_releases_for_its_warp, "data-race+: put __syncwarp()", "grid: 1, block: 33") { one_lane_releases_the_stage<false>(in, out); }

CASE(undefined_bytes_travel_with_a_bulk_copy, "uninitialized-read", "grid: 1, block: 32")
{
    __shared__ __align__(16) int tile[32];
    if (T > 0)
        tile[T] = T;
    PROXY_FENCE();
    __syncwarp();
    if (T == 0) {
        BULK_STORE(out, tile, sizeof tile); // here
        BULK_COMMIT();
        BULK_WAIT(0);
    }
}

CASE(a_bulk_size_that_is_no_multiple_of_16, "illegal-access: multiple of 16", "grid: 1, block: 1")
{
    __shared__ __align__(16) int tile[32];
    BULK_STORE(out, tile, 24 * in[0]); // here
}

template <class Element> __device__ void reduce_in_bulk(const Element *from, Element *to)
{
    __shared__ __align__(16) Element tile[32];
    tile[T] = from[I];
    PROXY_FENCE();
    __syncwarp();
    if (T == 0 && Element(0.5) == 0)
        PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32 [%0], [%1], 128;", "l"(to), "r"(SHARED(tile)));
    if (T == 0 && Element(0.5) != 0)
        PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0], [%1], 128;", "l"(to), "r"(SHARED(tile))); // here
    BULK_COMMIT();
    BULK_WAIT(0);
}

CASE(bulk_reductions_of_integers, "clean", "grid: 8, block: 32") { reduce_in_bulk(in, out); }
CASE(bulk_reductions_of_floats, "float-atomic-order", "grid: 8, block: 32") { reduce_in_bulk(x, sum); }

#define REPLACE(field, map, ...) PTX("tensormap.replace.tile." field ";", "l"(map), __VA_ARGS__)

// Over 30 x 8 integers with a pitch of 32, in boxes of 32 x 4 with the 128-byte swizzle.
__device__ void describe(void *map, const int *tensor)
{
    for (int i = 0; i < 32; i++)
        ((int *)map)[i] = 0;
    REPLACE("global_address.b1024.b64 [%0], %1", map, "l"(tensor));
    REPLACE("rank.b1024.b32 [%0], %1", map, "n"(1));
    REPLACE("box_dim.b1024.b32 [%0], 0, %1", map, "r"(32));
    REPLACE("box_dim.b1024.b32 [%0], 1, %1", map, "r"(4));
    REPLACE("global_dim.b1024.b32 [%0], 0, %1", map, "r"(30));
    REPLACE("global_dim.b1024.b32 [%0], 1, %1", map, "r"(8));
    REPLACE("global_stride.b1024.b64 [%0], 0, %1", map, "l"(128ull));
    REPLACE("element_stride.b1024.b32 [%0], 0, %1", map, "r"(1));
    REPLACE("element_stride.b1024.b32 [%0], 1, %1", map, "r"(1));
    REPLACE("elemtype.b1024.b32 [%0], %1", map, "n"(3));
    REPLACE("swizzle_mode.b1024.b32 [%0], %1", map, "n"(3));
}

__device__ void load_box(const void *map)
{
    __shared__ __align__(1024) int box[4][32];
    __shared__ uint64_t landed;
    if (T == 0) {
        INIT(landed, 1);
        EXPECT(landed, sizeof box);
        PTX("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, 5}], [%2];", // here
            "r"(SHARED(box)), "l"(map), "r"(SHARED(&landed)));
    }
    __syncwarp();
    AWAIT(landed, 0);
    for (int row = 0; row < 4; row++)
        assert(box[row][T ^ 4 * row] == (T < 30 && row < 3 ? input(32 * (5 + row) + T) : 0));
}

#define ACQUIRE_MAP(map) PTX("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;", "l"(map))

template <bool releases, int acquired> __device__ void make_map_in_place(const int *in, int *raw)
{
    if (T == 0) {
        describe(raw, in);
        PROXY_FENCE();
        if (releases)
            PTX("fence.proxy.tensormap::generic.release.gpu;");
        if (acquired >= 0)
            ACQUIRE_MAP(raw + acquired);
    }
    load_box(raw);
}

CASE(a_map_made_on_the_device, "clean", "grid: 1, block: 32") { make_map_in_place<true, 0>(in, raw); }
CASE(a_map_that_is_not_released, "data-race: fence.proxy.tensormap", "grid: 1, block: 32") { make_map_in_place<false, 0>(in, raw); }
CASE(a_map_that_is_not_acquired, "data-race: fence.proxy.tensormap", "grid: 1, block: 32") { make_map_in_place<true, -1>(in, raw); }
CASE(another_map_is_acquired, "data-race: fence.proxy.tensormap", "grid: 1, block: 32") { make_map_in_place<true, 32>(in, raw); }

CASE(a_map_made_in_shared_memory, "clean", "grid: 2, block: 32")
{
    __shared__ __align__(128) int draft[32];
    if (T == 0)
        describe(draft, in);
    __syncwarp();
    PTX("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;",
        "l"(raw + 32 * B), "r"(SHARED(draft)));
    ACQUIRE_MAP(raw + 32 * B);
    load_box(raw + 32 * B);
}

CASE(bytes_that_are_no_map, "illegal-access: tensor map", "grid: 1, block: 32") { load_box(in); }
