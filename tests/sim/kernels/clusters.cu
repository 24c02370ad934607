// Distributed shared memory, and the ways in which the blocks of a cluster wait for each other.
#include <cooperative_groups.h>

#include "hopper.h"

CASE(blocks_know_their_place_in_the_cluster, "clean", "grid: [4, 6], block: 1, cluster: [2, 3]")
{
    auto cluster = cooperative_groups::this_cluster();
    __shared__ int word;
    assert(cluster.num_blocks() == 6 && cluster.block_rank() == blockIdx.y % 3 * 2 + B % 2);
    assert(__clusterIdx().x == B / 2 && __clusterIdx().y == blockIdx.y / 3 && __clusterGridDimInClusters().y == 2);
    assert(cluster.query_shared_rank(cluster.map_shared_rank(&word, 4)) == 4);
    assert(cluster.query_shared_rank(&word) == cluster.block_rank());
}

enum Barrier { NONE, BLOCK, RELAXED, FENCED, FULL };

template <Barrier barrier> __device__ void synchronize()
{
    if (barrier == BLOCK)
        __syncthreads();
    if (barrier == FENCED)
        PTX("fence.acq_rel.cluster;");
    if (barrier == RELAXED || barrier == FENCED)
        RELAXED_CLUSTER_SYNC();
    if (barrier == FULL)
        CLUSTER_SYNC();
}

template <Barrier between, Barrier at_end> __device__ void read_from_peer(const int *in, int *out)
{
    __shared__ int mailbox[64];
    RELAXED_CLUSTER_SYNC();
    mailbox[T] = in[I];
    synchronize<between>();
    out[I] = in_peer(mailbox)[63 - T]; // here
    synchronize<at_end>();
    assert(between < FENCED || out[I] == input((B ^ 1) * 64 + 63 - T));
}

CASE(a_pair_that_swaps, "clean", "grid: 4, block: 64, cluster: 2") { read_from_peer<FULL, FULL>(in, out); }
CASE(a_fence_and_relaxed_barriers, "clean", "grid: 4, block: 64, cluster: 2") { read_from_peer<FENCED, RELAXED>(in, out); }
CASE(a_block_barrier_in_a_cluster, "data-race+: cluster.sync()", "grid: 2, block: 64, cluster: 2") { read_from_peer<BLOCK, FULL>(in, out); }
CASE(a_relaxed_barrier_alone, "data-race: is relaxed", "grid: 2, block: 64, cluster: 2") { read_from_peer<RELAXED, FULL>(in, out); }
CASE(a_block_that_exits_too_soon, "data-race: still be in use", "grid: 2, block: 64, cluster: 2") { read_from_peer<FULL, NONE>(in, out); }

CASE(a_peer_that_may_not_have_started, "data-race: may not have started", "grid: 2, block: 32, cluster: 2")
{
    __shared__ int mailbox[32];
    in_peer(mailbox)[T] = in[I]; // here
    CLUSTER_SYNC();
    out[I] = mailbox[T];
}

CASE(a_rank_that_does_not_exist, "illegal-access: rank", "grid: 2, block: 1, cluster: 2")
{
    __shared__ int word;
    CLUSTER_SYNC();
    *(volatile int *)__cluster_map_shared_rank(&word, 1 + in[0]) = 1; // here
    CLUSTER_SYNC();
}

CASE(a_histogram_across_a_cluster, "clean", "grid: 4, block: 32, cluster: 4")
{
    __shared__ int bins[32];
    bins[T] = 0;
    CLUSTER_SYNC();
    atomicAdd((int *)__cluster_map_shared_rank(bins, T % 4) + T / 4, 1);
    CLUSTER_SYNC();
    assert(bins[T] == (T < 8 ? 4 : 0));
}

CASE(block_scope_atomics_across_a_cluster, "data-race: block scope", "grid: 2, block: 32, cluster: 2")
{
    __shared__ int total;
    if (T == 0)
        total = 0;
    CLUSTER_SYNC();
    atomicAdd_block((int *)__cluster_map_shared_rank(&total, 0), 1); // here
    CLUSTER_SYNC();
    out[I] = total;
}

CASE(a_block_that_skips_the_barrier, "deadlock", "grid: 2, block: 32, cluster: 2")
{
    if (RANK == 0)
        CLUSTER_SYNC();
    if (RANK == 0)
        atomicExch(zero, 1);
    while (atomicAdd(zero, 0) == 0) // here
        ;
}

CASE(exited_threads_count_as_arrived, "clean", "grid: 2, block: 64, cluster: 2")
{
    if (T >= 32 + RANK)
        return;
    raw[I] = 7;
    CLUSTER_SYNC();
    assert(raw[(B ^ 1) * 64 + T % 32] == 7);
}

template <bool releases_to_cluster> __device__ void post_and_arrive(const int *in, int *out)
{
    __shared__ int mailbox[32];
    __shared__ uint64_t posted;
    if (T == 0)
        INIT(posted, 32);
    CLUSTER_SYNC();
    in_peer(mailbox)[T] = in[I];
    if (releases_to_cluster)
        PTX("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];", "r"(in_rank(&posted, RANK ^ 1)));
    else
        PTX("mbarrier.arrive.shared::cluster.b64 _, [%0];", "r"(in_rank(&posted, RANK ^ 1)));
    AWAIT_WITH(".acquire.cluster", posted, 0);
    out[I] = mailbox[31 - T]; // here
}

CASE(a_remote_mbarrier, "clean", "grid: 2, block: 32, cluster: 2") { post_and_arrive<true>(in, out); }
CASE(a_remote_arrival_at_block_scope, "data-race: .release.cluster", "grid: 2, block: 32, cluster: 2") { post_and_arrive<false>(in, out); }

template <bool fences_init, bool waits> __device__ void store_asynchronously(const int *in, int *out)
{
    __shared__ __align__(8) int mailbox[64];
    __shared__ uint64_t landed;
    if (T == 0) {
        INIT(landed, 1); // here
        if (fences_init)
            PTX("fence.mbarrier_init.release.cluster;");
    }
    RELAXED_CLUSTER_SYNC();
    if (T == 0)
        EXPECT(landed, sizeof mailbox);
    PTX("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.b32 [%0], {%1, %2}, [%3];",
        "r"(in_rank(mailbox + 2 * T, RANK ^ 1)), "r"(in[I]), "r"(T), "r"(in_rank(&landed, RANK ^ 1)));
    if (!waits)
        out[I] = mailbox[2 * T]; // here
    AWAIT_WITH(".acquire.cluster", landed, 0);
    assert(mailbox[62 - 2 * T] == input((B ^ 1) * 32 + 31 - T) && mailbox[2 * T + 1] == T);
}

CASE(asynchronous_stores, "clean", "grid: 4, block: 32, cluster: 2") { store_asynchronously<true, true>(in, out); }
CASE(asynchronous_stores_that_are_not_awaited, "data-race+", "grid: 2, block: 32, cluster: 2") { store_asynchronously<true, false>(in, out); }
CASE(an_mbarrier_that_is_not_published, "data-race: initialisation", "grid: 2, block: 32, cluster: 2") { store_asynchronously<false, true>(in, out); }

CASE(asynchronous_reductions, "clean", "grid: 4, block: 32, cluster: 4")
{
    __shared__ unsigned total;
    __shared__ uint64_t landed;
    if (T == 0) {
        total = 0;
        INIT(landed, 1);
        EXPECT(landed, 32 * sizeof total);
    }
    CLUSTER_SYNC();
    PTX("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%0], %1, [%2];",
        "r"(in_rank(&total, (RANK + 1) % 4)), "r"(T), "r"(in_rank(&landed, (RANK + 1) % 4)));
    AWAIT_WITH(".acquire.cluster", landed, 0);
    assert(total == 31 * 32 / 2);
}

// Each block loads half of a stage into both, so a stage is free only when both have read it.
template <bool tells_peer> __device__ void multicast_halves(const int *in, int *out)
{
    __shared__ __align__(16) int stage[64];
    __shared__ uint64_t full, empty;
    if (T == 0) {
        INIT(full, 1);
        INIT(empty, tells_peer ? 128 : 64);
    }
    CLUSTER_SYNC();
    for (int step = 0; step < 3; step++) {
        if (T == 0) {
            EXPECT(full, sizeof stage);
            PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], 128, [%2], %3;",
                "r"(SHARED(stage + 32 * RANK)), "l"(in + 64 * step + 32 * RANK), "r"(SHARED(&full)), "h"((short)3));
        }
        AWAIT(full, step % 2);
        out[I] += stage[T]; // here
        PROXY_FENCE();
        ARRIVE(empty);
        if (tells_peer)
            PTX("mbarrier.arrive.shared::cluster.b64 _, [%0];", "r"(in_rank(&empty, RANK ^ 1)));
        AWAIT(empty, step % 2);
    }
    CLUSTER_SYNC();
    assert(!tells_peer || out[I] == input(T) + input(64 + T) + input(128 + T));
}

CASE(a_multicast_pipeline, "clean", "grid: 4, block: 64, cluster: 2") { multicast_halves<true>(in, out); }
CASE(a_multicast_that_waits_for_its_own_block_alone, "data-race+", "grid: 2, block: 64, cluster: 2") { multicast_halves<false>(in, out); }

template <bool stays> __device__ void copy_to_peer(const int *in)
{
    __shared__ __align__(16) int outbox[32], inbox[32];
    __shared__ uint64_t landed;
    if (T == 0)
        INIT(landed, 1);
    outbox[T] = in[I];
    PROXY_FENCE();
    CLUSTER_SYNC();
    if (T == 0) {
        EXPECT(landed, sizeof inbox);
        PTX("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 128, [%2];", // here
            "r"(in_rank(inbox, RANK ^ 1)), "r"(SHARED(outbox)), "r"(in_rank(&landed, RANK ^ 1)));
    }
    AWAIT_WITH(".acquire.cluster", landed, 0);
    assert(inbox[T] == input((B ^ 1) * 32 + T));
    if (stays)
        CLUSTER_SYNC();
}

CASE(a_bulk_copy_between_blocks, "clean", "grid: 2, block: 32, cluster: 2") { copy_to_peer<true>(in); }
CASE(a_block_that_exits_while_its_copy_reads, "data-race: still be in use", "grid: 2, block: 32, cluster: 2") { copy_to_peer<false>(in); }

// 128-bit atomics need sm_90, as clusters do.
struct alignas(16) Halves {
    unsigned long long low, high;
};

CASE(swap_of_128_bits, "clean", "grid: 2, block: 40")
{
    Halves *total = (Halves *)zero, seen = {0, 0}, expected;
    do {
        expected = seen;
        seen = atomicCAS(total, expected, Halves{expected.low + 1, expected.high + 3});
        assert(seen.high == 3 * seen.low);
    } while (seen.low != expected.low);
    __threadfence();
    if (atomicAdd(zero + 8, 1) != 79)
        return;
    __threadfence();
    atomicCAS(total, Halves{80, 0}, Halves{1, 1});
    seen = atomicExch(total, Halves{5, 6});
    assert(seen.low == 80 && seen.high == 240 && total->low == 5 && total->high == 6);
}

CASE(exchange_of_128_bits_and_a_plain_read, "data-race", "grid: 1, block: 64")
{
    if (T == 0)
        atomicExch((Halves *)zero, Halves{1, 2});
    if (T == 32)
        out[0] = zero[3]; // here
}

CASE(exchange_of_a_half_that_is_undefined, "uninitialized-read", "grid: 1, block: 1")
{
    Halves *cell = (Halves *)raw;
    cell->low = 1;
    Halves old = atomicExch(cell, Halves{2, 3}); // here
    out[0] = old.high;
}
