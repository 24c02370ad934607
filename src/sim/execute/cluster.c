#include "sim/execute/cluster.h"

#include "sim/device/checker.h"
#include "sim/device/describe.h"
#include "sim/execute/address.h"
#include "sim/execute/admission.h"
#include "sim/execute/lanes.h"
#include "sim/execute/mbarrier.h"

static void complete_if_full(SbWarp *warp)
{
    SbCluster *cluster = warp->block->cluster;
    if (cluster->arrived_threads == 0 || cluster->arrived_threads < cluster->live_threads)
        return;
    sb_notify_sync(SB_SYNC_COMPLETE, warp, NULL, 0, SB_KEY_CLUSTER_BARRIER);
    cluster->arrived_threads = 0;
    for (uint32_t rank = 0; rank < cluster->size; rank++)
        for (uint32_t i = 0; i < warp->block->warp_count; i++)
            cluster->blocks[rank]->warps[i].counters.arrived = 0;
}

/* PTX ISA, "barrier.cluster". */
void sb_cluster_arrive(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbWarpCounters *own = &warp->counters;
    if (lanes & own->arrived)
        return sb_fault_undefined(warp, sb_first_lane(lanes & own->arrived), op,
                                  "a thread arrives twice in one phase of its cluster's barrier");
    own->arrived |= lanes;
    own->owes_wait |= lanes;
    warp->block->cluster->arrived_threads += __builtin_popcount(lanes);
    warp->device->watching = false;
    warp->device->progressed = true;
    sb_notify_sync(SB_SYNC_ARRIVE, warp, op, lanes, SB_KEY_CLUSTER_BARRIER);
    complete_if_full(warp);
}

void sb_cluster_wait(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbWarpCounters *own = &warp->counters;
    /* A thread that has not arrived waits for itself. */
    SbLanes waiting = lanes & (own->arrived | ~own->owes_wait);
    if (waiting)
        return sb_warp_retry(warp, lanes);
    own->owes_wait &= ~lanes;
    sb_notify_sync(SB_SYNC_WAIT, warp, op, lanes, SB_KEY_CLUSTER_BARRIER);
}

void sb_cluster_after_exit(SbWarp *warp, SbLanes lanes)
{
    SbCluster *cluster = warp->block->cluster;
    cluster->live_threads -= __builtin_popcount(lanes);
    if (cluster->arrived_threads == 0)
        return;
    cluster->arrived_threads -= __builtin_popcount(lanes & warp->counters.arrived);
    warp->counters.arrived &= ~lanes;
    complete_if_full(warp);
}

/* PTX ISA, "clusterlaunchcontrol.try_cancel". decode/cluster.c reads the response. */
void sb_cluster_cancel(SbWarp *warp, const SbOp *op, unsigned lane)
{
    SbDim first = {0};
    bool is_cancelled = sb_cancel_cluster(warp->grid, &first);
    uint32_t response[] = {first.x, first.y, first.z, is_cancelled};
    SB_EACH_LANE (rank, op->mode ? (1u << warp->block->cluster->size) - 1 : 1u << warp->block->rank) {
        SbSpan span, mbarrier;
        SbSpanAccess write = {warp, op, lane, SB_ACCESS_ASYNC, SB_PROXY_ASYNC_SHARED, .spans = &span, .count = 1};
        if (!sb_mbarrier_at(warp, op, lane, op->memory.space,
                            sb_address_in_rank(sb_lane_source(warp, op, 1, lane), rank), &mbarrier) ||
            !sb_span_at(&write, op->memory.space, 0, sb_address_in_rank(sb_lane_source(warp, op, 0, lane), rank),
                        sizeof response, sizeof response, &span))
            return;
        write.channel = sb_mbarrier_channel(mbarrier);
        SB_NOTIFY(warp->device, on_spans, &write);
        memcpy(sb_span_data(span), response, sizeof response);
        SbTransfer transfer = {warp, op, lane, span.region, .to_offset = span.offset, .size = span.size};
        SB_NOTIFY(warp->device, on_transfer, &transfer);
        sb_mbarrier_signal(warp, op, lane, mbarrier, write.channel, SB_MBARRIER_COMPLETE, span.size);
    }
}
