/* Turns the device's events into those of the happens-before relation. */
#include "sim/race/race.h"

#include "sim/device/describe.h"
#include "sim/race/history.h"
#include "sim/race/lifetime.h"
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
    if (!sb_is_race_checked(access->region))
        return;
    if (access->warp->has_called)
        check_by_call(state, access);
    else
        sb_check_access(state, access);
}

static bool on_tile_load(void *state, const SbAccess *rows)
{
    return !rows->warp->has_called && sb_check_tile_load(state, rows);
}

static void on_spans(void *state, const SbSpanAccess *access)
{
    sb_check_spans(state, access);
}

static SbHbGrid *order_of(const SbRaces *races, const SbGrid *grid)
{
    return grid ? ((const SbGridRaces *)grid->shadows[races->slot])->order : NULL;
}

static SbOrdering ordering_of(const SbOp *op)
{
    return op ? (SbOrdering){op->memory.scope, op->memory.acquires, op->memory.releases,
                             op->kind == SB_OP_TENSOR_COMMIT}
              : (SbOrdering){SB_SCOPE_BLOCK, .acquires = true, .releases = true};
}

static void on_fence(const SbRaces *races, SbHbWarp *warp, const SbSync *sync)
{
    sb_hb_fence(warp, sync->lanes, ordering_of(sync->op));
    if (sync->op->memory.scope < SB_SCOPE_DEVICE)
        ((SbGridRaces *)sync->warp->grid->shadows[races->slot])->block_fence =
            sb_place_of(sync->warp, sb_first_lane(sync->lanes), sync->op);
}

static void on_special_fence(SbHbWarp *warp, const SbSync *sync)
{
    const SbOp *op = sync->op;
    switch ((SbFenceMode)op->mode) {
    case SB_FENCE_ASYNC_PROXY:
        if (op->memory.space != SB_SPACE_SHARED)
            sb_hb_proxy_fence(warp, sync->lanes, SB_PROXY_ASYNC_GLOBAL);
        if (op->memory.space != SB_SPACE_GLOBAL)
            sb_hb_proxy_fence(warp, sync->lanes, SB_PROXY_ASYNC_SHARED);
        return;
    case SB_FENCE_MBARRIER_INIT:
        return sb_hb_fence_mbarrier_inits(warp, sync->lanes);
    case SB_FENCE_MAP_RELEASE:
        return sb_hb_proxy_fence(warp, sync->lanes, SB_PROXY_MAP_RELEASED);
    case SB_FENCE_MAP_ACQUIRE:
        SB_EACH_LANE (lane, sync->lanes)
            sb_hb_acquire_map(warp, lane, sb_lane_source(sync->warp, op, 0, lane));
        return;
    case SB_FENCE_BEFORE_THREAD_SYNC:
        SB_EACH_LANE (lane, sync->lanes & sync->warp->counters.used_tensor_core)
            sb_hb_announce_issue(warp, lane,
                                 (SbChannel){SB_CHANNEL_TENSOR_CORE, .index = sb_thread_of(sync->warp, lane)});
        return;
    case SB_FENCE_AFTER_THREAD_SYNC:
        return sb_hb_proxy_fence(warp, sync->lanes, SB_PROXY_TENSOR_MEMORY);
    }
}

static SbHbBarrier *barrier_of(const SbRaces *races, const SbSync *sync)
{
    const SbBlock *owner = sync->warp->block;
    if (sync->key < SB_KEY_NAMED_BARRIERS)
        owner = owner->cluster->blocks[sync->key >> SB_RANK_SHIFT];
    SbHbBlock *order = ((const SbBlockRaces *)owner->shadows[races->slot])->order;
    return sync->key == SB_KEY_CLUSTER_BARRIER && order->cluster ? &order->cluster->barrier
                                                                 : sb_hb_barrier(order, sync->key);
}

static void synchronize(const SbRaces *races, const SbSync *sync)
{
    SbHbWarp *warp = sync->warp->shadows[races->slot];
    switch (sync->kind) {
    case SB_SYNC_FENCE:
        return on_fence(races, warp, sync);
    case SB_SYNC_SPECIAL_FENCE:
        return on_special_fence(warp, sync);
    case SB_SYNC_BLOCK:
        return sb_hb_sync_block(warp->block);
    case SB_SYNC_WARP:
        return sb_hb_sync_warp(warp);
    case SB_SYNC_ARRIVE:
        return sb_hb_arrive(warp, sync->lanes, barrier_of(races, sync),
                            ordering_of(sync->key == SB_KEY_PART_OF_WARP ? NULL : sync->op));
    case SB_SYNC_COMPLETE:
        return sb_hb_complete(barrier_of(races, sync));
    case SB_SYNC_WAIT:
    case SB_SYNC_WAIT_RELAXED:
        return sb_hb_wait(warp, sync->lanes, barrier_of(races, sync), sync->kind == SB_SYNC_WAIT_RELAXED);
    case SB_SYNC_RESET:
        return sb_hb_reset(barrier_of(races, sync));
    case SB_SYNC_COMMIT_COPIES:
        return sb_hb_commit_copies(warp, sync->lanes);
    case SB_SYNC_AWAIT_COPIES:
        return sb_hb_await_copies(warp, sync->lanes, sync->key);
    case SB_SYNC_SIGNAL_COPIES:
        return sb_hb_signal_copies(warp, sync->lanes, barrier_of(races, sync));
    case SB_SYNC_SIGNAL_CHANNEL:
        return sb_hb_signal_channel(warp->block, sync->channel, barrier_of(races, sync));
    case SB_SYNC_AWAIT_CHANNEL:
        return sb_hb_await_channel(warp, sync->lanes, sync->channel);
    case SB_SYNC_AWAIT_GRID:
        return sb_hb_await_grid(warp, sync->lanes, order_of(races, sync->warp->grid->prerequisite));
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
    SbHbGrid **predecessors = SB_NEW(pool, SbHbGrid *, grid->predecessor_count + 1);
    size_t count = 0;
    for (; count < grid->predecessor_count; count++)
        predecessors[count] = order_of(races, grid->predecessors[count]);
    if (grid->prerequisite && grid->prerequisite->triggered_after_wait)
        predecessors[count++] = order_of(races, grid->prerequisite->prerequisite);
    SbGridRaces *own = grid->shadows[races->slot] = g_new0(SbGridRaces, 1);
    g_ptr_array_add(races->grids, own);
    own->order = sb_hb_grid_start(races->relation, sb_dim_volume(sb_cluster_shape(grid->launch)), predecessors, count);
    if (grid->prerequisite)
        sb_hb_grid_overlap(own->order, order_of(races, grid->prerequisite));
    own->site_numbers = sb_pool_own(pool, sb_site_table_new(), (GDestroyNotify)g_hash_table_unref);
    own->first_site = races->sites->len;
    own->may_lack_fences = sb_may_lack_fences(grid->decoded);
    own->usual_sites = SB_NEW(pool, uint32_t, grid->decoded->op_count);
}

static void on_grid_end(void *state, SbGrid *grid)
{
    const SbGridRaces *own = grid->shadows[((SbRaces *)state)->slot];
    /* A grid that was cut short has yet to show whether writes overtake its fetches. */
    if (own->may_lack_fences && grid->blocks_finished == sb_dim_volume(grid->launch->grid))
        sb_report_missing_fences(state, grid, own->first_site);
    sb_hb_grid_end(own->order, order_of(state, grid->prerequisite));
}

static void on_synchronize(void *state)
{
    SbRaces *races = state;
    sb_hb_synchronize(races->relation);
    g_array_set_size(races->sites, 1);
    g_ptr_array_set_size(races->grids, 0);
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
        own->visitors = sb_pool_own(pool, sb_visitors_new(), (GDestroyNotify)g_tree_unref);
        for (uint32_t i = 0; i < block->warp_count; i++)
            block->warps[i].shadows[races->slot] = &own->order->warps[i];
    }
    *own = (SbBlockRaces){.order = own->order, .visitors = own->visitors};
    sb_hb_block_start(own->order, order_of(races, block->grid), block->id, block->serial - block->rank);
    check_epochs(races);
}

static void on_block_end(void *state, SbBlock *block)
{
    sb_check_exit(state, block);
    sb_hb_block_end(((SbBlockRaces *)block->shadows[((SbRaces *)state)->slot])->order);
}

static SbChecker for_slice(G_GNUC_UNUSED void *state, SbSimDevice *slice, size_t slot)
{
    return sb_race_checker(slice, slot);
}

SbChecker sb_race_checker(SbSimDevice *device, size_t slot)
{
    static const SbHooks hooks = {.on_grid_start = on_grid_start,
                                  .on_grid_end = on_grid_end,
                                  .on_synchronize = on_synchronize,
                                  .for_slice = for_slice,
                                  .on_block_start = on_block_start,
                                  .on_block_end = on_block_end,
                                  .on_access = on_access,
                                  .on_tile_load = on_tile_load,
                                  .on_spans = on_spans,
                                  .on_sync = on_sync};
    SbPool *pool = device->state.pool;
    SbRaces *races = SB_NEW(pool, SbRaces, 1);
    *races = (SbRaces){
        .device = device,
        .slot = slot,
        .relation = sb_pool_own(pool, sb_hb_new(), (GDestroyNotify)sb_hb_free),
        .sites = sb_pool_own(pool, g_array_new(false, true, sizeof(SbAccessSite)), (GDestroyNotify)g_array_unref),
        .grids = sb_pool_new_list(pool, g_free),
        .reported = sb_pool_own(pool, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref),
        .within_warp = sb_pool_own(pool, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref),
    };
    g_array_set_size(races->sites, 1);
    return (SbChecker){&hooks, races};
}

void sb_race_checker_collect(SbChecker checker, SbRacingReads *reads)
{
    ((SbRaces *)checker.state)->racing_reads = reads;
}

SbLanes sb_race_checker_awaited(SbChecker checker, const SbWarp *warp, SbLanes lanes)
{
    SbLanes awaited = lanes & warp->counters.awaited_grid;
    SB_EACH_LANE (lane, lanes & ~awaited)
        awaited |=
            sb_hb_has_awaited_grid(warp->shadows[((const SbRaces *)checker.state)->slot], lane) ? sb_lane_bit(lane) : 0;
    return awaited;
}
