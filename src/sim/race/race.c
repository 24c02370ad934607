/* Turns the device's events into those of the happens-before relation. */
#include "sim/race/race.h"

#include "sim/device/describe.h"
#include "sim/race/history.h"
#include "sim/race/missing_fence.h"
#include "sim/race/sites.h"

/* Lanes in one function may have come through different calls, which are different sites. The lanes of an atomic stay
 * together, since their order matters. */
static void check_by_call(SbRaces *races, const SbAccess *access)
{
    SbAccess part = *access;
    for (SbLanes rest = access->lanes; rest; rest &= ~part.lanes) {
        const SbPlace *call = sb_calling_place(access->warp, sb_first_lane(rest));
        part.lanes = 0;
        SB_EACH_LANE (lane, rest)
            part.lanes |= access->kind == SB_ACCESS_UPDATE || sb_calling_place(access->warp, lane) == call
                              ? sb_lane_bit(lane)
                              : 0;
        part.is_run = access->is_run && part.lanes == access->lanes;
        sb_check_access(races, &part);
    }
}

static void on_access(void *state, const SbAccess *access)
{
    const SbRegion *region = access->region;
    if ((region->space != SB_SPACE_GLOBAL && region->space != SB_SPACE_SHARED) || region->assumed_read_only)
        return;
    if (access->warp->has_called)
        check_by_call(state, access);
    else
        sb_check_access(state, access);
}

static void on_fence(const SbRaces *races, SbHbWarp *warp, const SbSync *sync)
{
    const SbMemoryUse *use = &sync->op->memory;
    sb_hb_fence(warp, sync->lanes, (SbOrdering){use->scope, use->acquires, use->releases});
    if (use->scope < SB_SCOPE_DEVICE)
        ((SbGridRaces *)sync->warp->grid->shadows[races->slot])->block_fence =
            sb_place_of(sync->warp, sb_first_lane(sync->lanes), sync->op);
}

static void on_proxy_fence(SbHbWarp *warp, const SbSync *sync)
{
    if (sync->op->memory.space != SB_SPACE_SHARED)
        sb_hb_proxy_fence(warp, sync->lanes, SB_PROXY_ASYNC_GLOBAL);
    if (sync->op->memory.space != SB_SPACE_GLOBAL)
        sb_hb_proxy_fence(warp, sync->lanes, SB_PROXY_ASYNC_SHARED);
}

static void synchronize(const SbRaces *races, const SbSync *sync)
{
    SbHbWarp *warp = sync->warp->shadows[races->slot];
    SbHbBlock *block = warp->block;
    switch (sync->kind) {
    case SB_SYNC_FENCE:
        return on_fence(races, warp, sync);
    case SB_SYNC_PROXY_FENCE:
        return on_proxy_fence(warp, sync);
    case SB_SYNC_BLOCK:
        return sb_hb_sync_block(block);
    case SB_SYNC_WARP:
        return sb_hb_sync_warp(warp);
    case SB_SYNC_ARRIVE:
        return sb_hb_arrive(warp, sync->lanes, sb_hb_barrier(block, sync->key),
                            sync->op && sync->op->kind == SB_OP_MBARRIER && !sync->op->memory.releases);
    case SB_SYNC_COMPLETE:
        return sb_hb_complete(sb_hb_barrier(block, sync->key));
    case SB_SYNC_WAIT:
    case SB_SYNC_WAIT_RELAXED:
        return sb_hb_wait(warp, sync->lanes, sb_hb_barrier(block, sync->key), sync->kind == SB_SYNC_WAIT_RELAXED);
    case SB_SYNC_RESET:
        return sb_hb_reset(sb_hb_barrier(block, sync->key));
    case SB_SYNC_COMMIT_COPIES:
        return sb_hb_commit_copies(warp, sync->lanes);
    case SB_SYNC_AWAIT_COPIES:
        return sb_hb_await_copies(warp, sync->lanes, sync->key);
    case SB_SYNC_SIGNAL_COPIES:
        return sb_hb_signal_copies(warp, sync->lanes, sb_hb_barrier(block, sync->key));
    case SB_SYNC_SIGNAL_BULK:
        return sb_hb_signal_bulk_copies(sb_hb_barrier(block, sync->key));
    }
}

static void check_epochs(const SbRaces *races)
{
    if (races->relation->out_of_epochs)
        sb_state_exhaust(&races->device->state, "epochs");
}

static void on_sync(void *state, const SbSync *sync)
{
    synchronize(state, sync);
    check_epochs(state);
}

static void on_grid_start(void *state, SbGrid *grid)
{
    SbRaces *races = state;
    SbPool *pool = grid->arena->pool;
    SbHbGrid **predecessors = SB_NEW(pool, SbHbGrid *, grid->predecessor_count);
    for (size_t i = 0; i < grid->predecessor_count; i++)
        predecessors[i] = grid->predecessors[i]->shadows[races->slot];
    SbGridRaces *own = grid->shadows[races->slot] = SB_NEW(pool, SbGridRaces, 1);
    /* The decoder refuses kernels that ask for clusters of several blocks. */
    own->order = sb_hb_grid_start(races->relation, 1, predecessors, grid->predecessor_count);
    own->site_numbers = sb_pool_own(pool, sb_site_table_new(), (GDestroyNotify)g_hash_table_unref);
    own->first_site = races->sites->len;
    own->may_lack_fences = sb_may_lack_fences(grid->decoded);
    own->usual_sites = SB_NEW(pool, uint32_t, grid->decoded->op_count);
}

static void on_grid_end(void *state, SbGrid *grid)
{
    void **shadow = &grid->shadows[((SbRaces *)state)->slot];
    const SbGridRaces *own = *shadow;
    /* A grid that was cut short has yet to show whether writes overtake its fetches. */
    if (own->may_lack_fences && grid->blocks_finished == sb_dim_volume(grid->launch->grid))
        sb_report_missing_fences(state, grid, own->first_site);
    *shadow = own->order;
    sb_hb_grid_end(*shadow);
}

static void on_synchronize(void *state)
{
    SbRaces *races = state;
    sb_hb_synchronize(races->relation);
    g_array_set_size(races->sites, 1);
    g_hash_table_remove_all(races->reported);
}

static void on_block_start(void *state, SbBlock *block)
{
    SbRaces *races = state;
    SbBlockRaces *own = block->shadows[races->slot];
    if (!own) {
        SbPool *pool = block->grid->arena->pool;
        own = block->shadows[races->slot] = SB_NEW(pool, SbBlockRaces, 1);
        own->order = sb_pool_own(pool, sb_hb_block_new(block->warp_count), (GDestroyNotify)sb_hb_block_free);
        for (uint32_t i = 0; i < block->warp_count; i++)
            block->warps[i].shadows[races->slot] = &own->order->warps[i];
    }
    *own = (SbBlockRaces){.order = own->order};
    sb_hb_block_start(own->order, ((SbGridRaces *)block->grid->shadows[races->slot])->order, block->id, block->serial);
    check_epochs(races);
}

static void on_block_end(void *state, SbBlock *block)
{
    sb_hb_block_end(((SbBlockRaces *)block->shadows[((SbRaces *)state)->slot])->order);
}

SbChecker sb_race_checker(SbSimDevice *device, size_t slot)
{
    static const SbHooks hooks = {.on_grid_start = on_grid_start,
                                  .on_grid_end = on_grid_end,
                                  .on_synchronize = on_synchronize,
                                  .on_block_start = on_block_start,
                                  .on_block_end = on_block_end,
                                  .on_access = on_access,
                                  .on_sync = on_sync};
    SbPool *pool = device->state.pool;
    SbRaces *races = SB_NEW(pool, SbRaces, 1);
    *races = (SbRaces){
        .device = device,
        .slot = slot,
        .relation = sb_pool_own(pool, sb_hb_new(), (GDestroyNotify)sb_hb_free),
        .sites = sb_pool_own(pool, g_array_new(false, true, sizeof(SbAccessSite)), (GDestroyNotify)g_array_unref),
        .reported =
            sb_pool_own(pool, g_hash_table_new_full(NULL, NULL, NULL, g_free), (GDestroyNotify)g_hash_table_unref),
    };
    g_array_set_size(races->sites, 1);
    return (SbChecker){&hooks, races};
}

void sb_race_checker_collect(SbChecker checker, SbRacingReads *reads)
{
    ((SbRaces *)checker.state)->racing_reads = reads;
}
