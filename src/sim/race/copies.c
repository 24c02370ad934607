/* An asynchronous copy writes until it is waited for. Its stamps are ordered with nothing meanwhile; the wait turns
 * them into the thread's own writes, or hands them to an mbarrier's channel. */
#include "sim/race/detector.h"

typedef struct {
    SbRegion *region;
    uint32_t offset, group;
    uint8_t size, lane;
} Copy;

void sb_copies_start(SbRaces *races, const SbAccess *access)
{
    SbWarpOrder *own = sb_warp_order(&races->order, access->warp);
    if (access->mbarrier)
        return;
    if (!own->copies)
        own->copies = sb_pool_own(races->order.machine->launch_pool, g_array_new(false, false, sizeof(Copy)),
                                  (GDestroyNotify)g_array_unref);
    SB_EACH_LANE (lane, access->lanes) {
        Copy copy = {access->region, access->offsets[lane], own->groups[lane], access->size, lane};
        g_array_append_val(own->copies, copy);
    }
}

static void finish(SbRaces *races, const SbWarp *warp, const Copy *copy, unsigned channel)
{
    const SbShadowPage *page = sb_shadow_page(races, copy->region, copy->offset, copy->size);
    if (!page || !page->stamps[SB_LAST_WRITE])
        return;
    SbStamp *stamp = page->stamps[SB_LAST_WRITE] + (copy->offset % SB_PAGE_SIZE >> page->shift);
    for (const SbStamp *end = stamp + (copy->size >> page->shift); stamp < end; stamp++)
        if (stamp->channel == SB_CHANNEL_PENDING && stamp->thread == sb_thread_of(warp, copy->lane)) {
            stamp->epoch = sb_block_order(&races->order, warp->block)->now;
            stamp->channel = channel;
        }
}

void sb_copies_sync(SbRaces *races, const SbSync *sync)
{
    SbWarpOrder *own = sb_warp_order(&races->order, sync->warp);
    bool signals = sync->kind == SB_SYNC_SIGNAL_COPIES;
    if (sync->kind == SB_SYNC_COMMIT_COPIES) {
        SB_EACH_LANE (lane, sync->lanes)
            own->groups[lane]++;
    }
    if (!own->copies || (!signals && sync->kind != SB_SYNC_AWAIT_COPIES))
        return;
    size_t kept = 0;
    for (size_t i = 0; i < own->copies->len; i++) {
        Copy copy = g_array_index(own->copies, Copy, i);
        if (sync->lanes >> copy.lane & 1 && (signals || own->groups[copy.lane] - copy.group > sync->key))
            finish(races, sync->warp, &copy, signals ? sb_channel_of(sync->key) : SB_CHANNEL_NONE);
        else
            g_array_index(own->copies, Copy, kept++) = copy;
    }
    g_array_set_size(own->copies, kept);
}

void sb_copies_forget(SbRaces *races, SbBlock *block)
{
    for (uint32_t i = 0; i < block->warp_count; i++) {
        GArray *copies = sb_warp_order(&races->order, &block->warps[i])->copies;
        if (copies)
            g_array_set_size(copies, 0);
    }
}
