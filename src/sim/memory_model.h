/* The terms of the PTX memory model that decoding, execution and checking have in common. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { SB_WARP_SIZE = 32, SB_MOST_THREADS = 1024 };

/* A bit per lane of a warp. */
typedef uint32_t SbLanes;
#define SB_ALL_LANES UINT32_MAX

static inline unsigned sb_first_lane(SbLanes lanes)
{
    return __builtin_ctz(lanes);
}

static inline SbLanes sb_lane_bit(unsigned lane)
{
    return UINT32_C(1) << lane;
}

#define SB_EACH_LANE(lane, lanes)                                                                               \
    for (SbLanes lane##_rest = (lanes), (lane) = 0; lane##_rest && ((lane) = sb_first_lane(lane##_rest), true); \
         lane##_rest &= lane##_rest - 1)

/* PTX ISA, "Scope". There is one device, so .sys is .gpu. */
typedef enum { SB_SCOPE_BLOCK, SB_SCOPE_CLUSTER, SB_SCOPE_DEVICE, SB_SCOPE_COUNT } SbMemoryScope;

/* PTX ISA, "Proxies". The async proxy counts once for each state space, since a fence can name just one of them. */
typedef enum { SB_PROXY_GENERIC, SB_PROXY_ASYNC_GLOBAL, SB_PROXY_ASYNC_SHARED, SB_PROXY_COUNT } SbProxy;

/* Who makes an access. PTX ISA, "Asynchronous Operations": these are not in their thread's program order. */
typedef enum {
    SB_AGENT_THREAD,
    SB_AGENT_COPY,      /* cp.async, whose completion is observed for all of a thread's copies up to some point */
    SB_AGENT_BULK_COPY, /* cp.async.bulk, which uses the async proxy and completes on an mbarrier */
} SbAgent;
