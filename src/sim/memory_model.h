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
typedef enum {
    SB_PROXY_GENERIC,
    SB_PROXY_ASYNC_GLOBAL,
    SB_PROXY_ASYNC_SHARED,
    SB_PROXY_MAP_RELEASED, /* no access uses it: the first of the two fences that lead to the next one */
    SB_PROXY_TENSOR_MAP,
    SB_PROXY_TENSOR_MEMORY, /* not a proxy in the manual, but tcgen05.fence works like a proxy fence */
    SB_PROXY_COUNT,
    SB_PROXY_TEXTURE = SB_PROXY_COUNT, /* no fence leads to it */
} SbProxy;

/* Who makes an access. PTX ISA, "Asynchronous Operations": these are not in their thread's program order. */
typedef enum {
    SB_AGENT_THREAD,
    SB_AGENT_COPY,    /* cp.async, whose completion is observed for all of a thread's copies up to some point */
    SB_AGENT_CHANNEL, /* every other asynchronous operation */
} SbAgent;

/* A channel is those of a block's asynchronous accesses whose completion is observed in one way, and in their order. */
typedef enum {
    SB_CHANNEL_NONE,
    SB_CHANNEL_MBARRIER,      /* by the mbarrier's address in the cluster */
    SB_CHANNEL_BULK_READS,    /* by thread: what its bulk groups read, */
    SB_CHANNEL_BULK_WRITES,   /* and what they write */
    SB_CHANNEL_WGMMA,         /* by warpgroup */
    SB_CHANNEL_TENSOR_CORE,   /* by thread: tcgen05.mma, cp and shift */
    SB_CHANNEL_TENSOR_LOADS,  /* by warp: tcgen05.ld, */
    SB_CHANNEL_TENSOR_STORES, /* and tcgen05.st */
    SB_CHANNEL_KINDS,
} SbChannelKind;

typedef struct {
    SbChannelKind kind;
    uint32_t index;
    /* Where the channel has groups: that of an access, counted from 1; for a wait, the first that stays pending. Where
     * it has none this is 0, and a wait or a signal covers everything so far. */
    uint32_t group;
} SbChannel;

/* A shared address holds its block's rank in the cluster from this bit on, as on hardware. Code relies on that: CUTLASS
 * reaches the other block of a pair by clearing a bit. */
enum { SB_RANK_SHIFT = 24, SB_LARGEST_CLUSTER = 16 };
