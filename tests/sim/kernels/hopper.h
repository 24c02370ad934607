// Instructions of sm_90 and later. They are macros, so that a finding names the line that uses them.
#pragma once

#include <stdint.h>

#include "data.h"

#define PTX(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")

#define INIT(barrier, count) PTX("mbarrier.init.shared::cta.b64 [%0], %1;", "r"(SHARED(&barrier)), "r"(count))
#define ARRIVE(barrier) PTX("mbarrier.arrive.shared::cta.b64 _, [%0];", "r"(SHARED(&barrier)))
#define EXPECT(barrier, bytes) \
    PTX("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;", "r"(SHARED(&barrier)), "r"(int(bytes)))
#define AWAIT_WITH(qualifiers, barrier, parity)                                                                        \
    PTX("{ .reg .pred p; again: mbarrier.try_wait.parity" qualifiers ".shared::cta.b64 p, [%0], %1; @!p bra again; }", \
        "r"(SHARED(&barrier)), "r"(parity))
#define AWAIT(barrier, parity) AWAIT_WITH("", barrier, parity)

#define PROXY_FENCE() PTX("fence.proxy.async;")
#define BULK_LOAD(to, from, bytes, barrier)                                                                         \
    PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];", "r"(SHARED(to)), \
        "l"(from), "r"(int(bytes)), "r"(SHARED(&barrier)))
#define BULK_STORE(to, from, bytes) \
    PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;", "l"(to), "r"(SHARED(from)), "r"(int(bytes)))
#define BULK_COMMIT() PTX("cp.async.bulk.commit_group;")
#define BULK_WAIT(pending) PTX("cp.async.bulk.wait_group %0;", "n"(pending))
#define BULK_WAIT_READ(pending) PTX("cp.async.bulk.wait_group.read %0;", "n"(pending))

#define CLUSTER_SYNC() PTX("barrier.cluster.arrive; barrier.cluster.wait;")
#define RELAXED_CLUSTER_SYNC() PTX("barrier.cluster.arrive.relaxed; barrier.cluster.wait;")
#define RANK __clusterRelativeBlockRank()

__device__ inline unsigned in_rank(const void *pointer, unsigned rank)
{
    unsigned address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(SHARED(pointer)), "r"(rank));
    return address;
}

template <class Element> __device__ Element *in_peer(Element *pointer)
{
    return (Element *)__cluster_map_shared_rank((void *)pointer, RANK ^ 1);
}

// What in[i] holds.
__device__ inline int input(int i)
{
    return 1 + i % 1000;
}
