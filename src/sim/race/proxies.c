#include "sim/race/proxies.h"

#include "sim/race/report.h"

static bool crosses(const SbRaceCheck *check, SbStamp earlier)
{
    return sb_hb_crosses_proxy(check->query.warp, check->lane, check->access->proxy, earlier);
}

/* The end of a grid is a fence on every map. */
static bool map_is_acquired(const SbRaceCheck *check, SbStamp write)
{
    return crosses(check, write) &&
           (sb_stamp_site(check->races, write)->grid->state == SB_GRID_ENDED ||
            sb_hb_acquired_map(check->query.block, check->access->region->address + check->span_start, write));
}

/* A warp's own loads and stores need only their waits. */
static bool needs_thread_sync_fence(const SbRaceCheck *check, SbStamp earlier)
{
    const SbAccessSite *first = sb_stamp_site(check->races, earlier);
    if (first->channel == SB_CHANNEL_TENSOR_CORE)
        return check->access->channel.kind != SB_CHANNEL_TENSOR_CORE;
    return first->channel != SB_CHANNEL_NONE && !sb_in_same_warp(check, earlier);
}

static SbConflict classify(const SbRaceCheck *check, SbStamp earlier)
{
    const SbAccessSite *first = sb_stamp_site(check->races, earlier);
    switch (check->access->proxy) {
    case SB_PROXY_TENSOR_MAP:
        return map_is_acquired(check, earlier) ? SB_CONFLICT_FINE : SB_CONFLICT_NO_MAP_FENCE;
    case SB_PROXY_TENSOR_MEMORY:
        return needs_thread_sync_fence(check, earlier) && !crosses(check, earlier) ? SB_CONFLICT_NO_TCGEN05_FENCE
                                                                                   : SB_CONFLICT_FINE;
    /* CUDA C++ Programming Guide, "Read/Write Coherency". */
    case SB_PROXY_TEXTURE:
        return first->grid == check->access->warp->grid ? SB_CONFLICT_STALE_TEXTURE : SB_CONFLICT_FINE;
    /* The manual orders the address that tcgen05.alloc writes before any later access. */
    default:
        return first->proxy == SB_PROXY_GENERIC && first->op->kind != SB_OP_TENSOR_ALLOCATE && !crosses(check, earlier)
                   ? SB_CONFLICT_NO_PROXY_FENCE
                   : SB_CONFLICT_FINE;
    }
}

void sb_check_proxy(const SbRaceCheck *check)
{
    /* cuda::memcpy_async promises that a barrier suffices before a stage is filled again. */
    bool follows_reads = check->access->kind != SB_ACCESS_READ && !check->access->op->in_memcpy_async;
    for (SbHistory history = 0; history < (follows_reads ? SB_DISPLACED : SB_READS); history++) {
        SbStamp earlier = check->page->stamps[history] ? check->page->stamps[history][check->cell] : (SbStamp){0};
        SbConflict conflict = earlier.epoch < check->query.floor ? SB_CONFLICT_FINE : classify(check, earlier);
        if (conflict != SB_CONFLICT_FINE && (sb_is_ordered(check, earlier) || sb_is_finished(check, earlier)))
            sb_report_conflict(check, earlier, conflict);
    }
}
