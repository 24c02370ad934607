#include "sim/race/order.h"

/* A block's keys in a clock: its threads, then its warps, itself, and its channels. */
enum { KEY_WARPS = 1024, KEY_BLOCK = KEY_WARPS + SB_MOST_WARPS, KEY_CHANNELS, KEYS_PER_BLOCK = 2048 };

typedef struct {
    SbView arriving, completed;
} Meeting;

static uint64_t key_of(const SbWarp *warp, unsigned within)
{
    return (uint64_t)warp->block->serial * KEYS_PER_BLOCK + within;
}

unsigned sb_channel_of(uint32_t mbarrier)
{
    return 1 + (mbarrier / 8 + 17 * (mbarrier >> SB_SHARED_WINDOW_BITS)) % (SB_CHANNEL_PENDING - 1);
}

static void clear_view(SbView *view)
{
    for (unsigned part = 0; part < SB_VIEW_PARTS; part++)
        if (view->parts[part])
            sb_clock_set(&view->parts[part], NULL);
}

static void free_meeting(void *meeting)
{
    clear_view(&((Meeting *)meeting)->arriving);
    clear_view(&((Meeting *)meeting)->completed);
    g_free(meeting);
}

static void drop_clock(void *clock)
{
    sb_clock_set((SbClock **)&clock, NULL);
}

void sb_order_init(SbOrder *order, SbMachine *machine, size_t slot)
{
    *order = (SbOrder){
        .machine = machine,
        .slot = slot,
        .next_epoch = SB_EPOCHS_PER_GRANT,
        .owners = g_array_new(false, false, sizeof(uint32_t)),
        .ids = g_array_new(false, false, sizeof(SbDim)),
        .flags = g_hash_table_new_full(NULL, NULL, NULL, drop_clock),
    };
}

void sb_order_clear(SbOrder *order)
{
    g_array_unref(order->owners);
    g_array_unref(order->ids);
    g_hash_table_unref(order->flags);
}

void sb_order_launch(SbOrder *order)
{
    order->launch_first = order->next_epoch;
    order->levels = sb_clock_levels(MIN(sb_dim_volume(order->machine->launch->grid), UINT32_MAX) * KEYS_PER_BLOCK);
    order->has_flags = false;
    order->block_fence_place = 0;
    g_array_set_size(order->owners, 0);
    g_array_set_size(order->ids, 0);
    g_hash_table_remove_all(order->flags);
}

static uint32_t grant_epochs(SbOrder *order, const SbBlock *block)
{
    uint32_t first = order->next_epoch;
    g_array_append_val(order->owners, block->serial);
    if (first > UINT32_MAX - 2 * SB_EPOCHS_PER_GRANT)
        sb_machine_exhaust(order->machine, "epochs");
    else
        order->next_epoch += SB_EPOCHS_PER_GRANT;
    return first;
}

/* Everything that the block has done so far has an epoch below the result. */
static uint32_t tick(SbOrder *order, const SbBlock *block)
{
    SbBlockOrder *own = sb_block_order(order, block);
    if (++own->now % SB_EPOCHS_PER_GRANT == 0)
        own->now = grant_epochs(order, block);
    return own->now;
}

void sb_order_block_start(SbOrder *order, SbBlock *block)
{
    SbPool *pool = order->machine->launch_pool;
    if (!sb_block_order(order, block)) {
        SbBlockOrder *own = block->shadows[order->slot] = SB_NEW(pool, SbBlockOrder, 1);
        own->meetings = sb_pool_own(pool, g_hash_table_new_full(NULL, NULL, NULL, free_meeting),
                                    (GDestroyNotify)g_hash_table_unref);
        own->flags =
            sb_pool_own(pool, g_hash_table_new_full(NULL, NULL, NULL, drop_clock), (GDestroyNotify)g_hash_table_unref);
        SbWarpOrder *warps = SB_NEW(pool, SbWarpOrder, block->warp_count);
        for (uint32_t i = 0; i < block->warp_count; i++)
            block->warps[i].shadows[order->slot] = &warps[i];
    }
    SbBlockOrder *own = sb_block_order(order, block);
    own->first = own->now = own->synced = grant_epochs(order, block);
    own->flag_place = 0;
    g_array_append_val(order->ids, block->id);
}

static void forget_lanes(SbWarpOrder *own)
{
    SB_EACH_LANE (lane, own->informed) {
        clear_view(&own->views[lane]);
        own->fenced_at[SB_SCOPE_BLOCK][lane] = own->fenced_at[SB_SCOPE_DEVICE][lane] = 0;
    }
    own->informed = 0;
}

void sb_order_block_end(SbOrder *order, SbBlock *block)
{
    SbBlockOrder *own = sb_block_order(order, block);
    for (uint32_t i = 0; i < block->warp_count; i++)
        forget_lanes(sb_warp_order(order, &block->warps[i]));
    clear_view(&own->view);
    g_hash_table_remove_all(own->meetings);
    g_hash_table_remove_all(own->flags);
}

bool sb_order_covers(const SbOrder *order, const SbWarp *warp, unsigned lane, unsigned part, SbStamp stamp)
{
    const SbClock *clocks[] = {sb_warp_order(order, warp)->views[lane].parts[part],
                               sb_block_order(order, warp->block)->view.parts[part]};
    uint64_t base = (uint64_t)sb_stamp_block(order, stamp) * KEYS_PER_BLOCK;
    for (size_t i = 0; i < G_N_ELEMENTS(clocks); i++) {
        if (!clocks[i])
            continue;
        if (stamp.channel ? sb_clock_get(clocks[i], base + KEY_CHANNELS + stamp.channel) > stamp.epoch
                          : sb_clock_get(clocks[i], base + KEY_BLOCK) > stamp.epoch ||
                                sb_clock_get(clocks[i], base + stamp.thread) > stamp.epoch ||
                                sb_clock_get(clocks[i], base + KEY_WARPS + stamp.thread / SB_WARP_SIZE) > stamp.epoch)
            return true;
    }
    return false;
}

/* Adds what barriers have taught the whole warp. */
static void add_common_past(const SbOrder *order, const SbWarp *warp, SbClock **clock)
{
    const SbBlockOrder *block = sb_block_order(order, warp->block);
    uint32_t warp_synced = sb_warp_order(order, warp)->synced;
    sb_clock_join(clock, block->view.parts[SB_KNOWN]);
    if (block->synced > block->first)
        sb_clock_raise(clock, order->levels, key_of(warp, KEY_BLOCK), 1, block->synced);
    if (warp_synced > block->synced)
        sb_clock_raise(clock, order->levels, key_of(warp, KEY_WARPS + warp->index), 1, warp_synced);
}

static void add_lanes(const SbOrder *order, const SbWarp *warp, SbLanes lanes, uint32_t time, SbClock **clock)
{
    sb_clock_raise(clock, order->levels, key_of(warp, sb_thread_of(warp, 0)), lanes, time);
}

static void fence(SbOrder *order, const SbSync *sync)
{
    SbWarpOrder *own = sb_warp_order(order, sync->warp);
    const SbView *common = &sb_block_order(order, sync->warp->block)->view;
    const SbMemoryUse *use = &sync->op->memory;
    uint32_t now = tick(order, sync->warp->block);
    SbClock *past = NULL;
    add_common_past(order, sync->warp, &past);
    own->informed |= sync->lanes;
    SB_EACH_LANE (lane, sync->lanes) {
        SbClock **parts = own->views[lane].parts;
        for (unsigned scope = 0; use->acquires && scope <= use->scope; scope++) {
            sb_clock_join(&parts[SB_KNOWN], common->parts[SB_SEEN + scope]);
            sb_clock_join(&parts[SB_KNOWN], parts[SB_SEEN + scope]);
            sb_clock_set(&parts[SB_SEEN + scope], NULL);
        }
        for (unsigned scope = 0; use->releases && scope <= use->scope; scope++) {
            sb_clock_join(&parts[SB_FENCED + scope], past);
            sb_clock_join(&parts[SB_FENCED + scope], parts[SB_KNOWN]);
            own->fenced_at[scope][lane] = now;
        }
    }
    drop_clock(past);
    if (use->scope == SB_SCOPE_BLOCK)
        order->block_fence_place = sb_place_of(sync->warp, sb_first_lane(sync->lanes), sync->op);
}

/* Adds the lanes' own views to `view`. A barrier passes on fences too: see docs/simulator.md. */
static void pool_views(const SbOrder *order, const SbWarp *warp, SbLanes lanes, SbView *view)
{
    const SbWarpOrder *own = sb_warp_order(order, warp);
    for (unsigned part = 0; own->informed & lanes && part < SB_VIEW_PARTS; part++) {
        const SbClock *previous = NULL;
        SB_EACH_LANE (lane, own->informed & lanes) {
            if (own->views[lane].parts[part] != previous)
                sb_clock_join(&view->parts[part], own->views[lane].parts[part]);
            previous = own->views[lane].parts[part];
            if (part >= SB_FENCED && own->fenced_at[part - SB_FENCED][lane])
                add_lanes(order, warp, sb_lane_bit(lane), own->fenced_at[part - SB_FENCED][lane], &view->parts[part]);
        }
    }
}

/* Lanes that knew the same go on sharing one clock. */
static void teach(SbWarpOrder *own, SbLanes lanes, unsigned part, SbClock *news)
{
    SbClock *before = NULL, *after = news;
    own->informed |= news ? lanes : 0;
    SB_EACH_LANE (lane, news ? lanes : 0) {
        SbClock **clock = &own->views[lane].parts[part];
        if (*clock == before) {
            sb_clock_set(clock, after);
            continue;
        }
        sb_clock_set(&before, *clock);
        sb_clock_join(clock, news);
        after = *clock;
    }
    drop_clock(before);
}

static void teach_view(SbWarpOrder *own, SbLanes lanes, const SbView *view)
{
    for (unsigned part = 0; part < SB_VIEW_PARTS; part++)
        teach(own, lanes, part, view->parts[part]);
}

static void sync_block(SbOrder *order, SbBlock *block)
{
    SbBlockOrder *own = sb_block_order(order, block);
    own->synced = tick(order, block);
    for (const SbWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        if (!sb_warp_order(order, warp)->informed)
            continue;
        pool_views(order, warp, SB_ALL_LANES, &own->view);
        forget_lanes(sb_warp_order(order, warp));
    }
}

static void sync_warp(SbOrder *order, const SbWarp *warp)
{
    SbWarpOrder *own = sb_warp_order(order, warp);
    own->synced = tick(order, warp->block);
    if (!own->informed)
        return;
    SbView pooled = {0};
    pool_views(order, warp, SB_ALL_LANES, &pooled);
    forget_lanes(own);
    teach_view(own, SB_ALL_LANES, &pooled);
    clear_view(&pooled);
}

static Meeting *meeting_of(const SbOrder *order, const SbSync *sync)
{
    GHashTable *meetings = sb_block_order(order, sync->warp->block)->meetings;
    Meeting *meeting = g_hash_table_lookup(meetings, GUINT_TO_POINTER(sync->key));
    if (!meeting)
        g_hash_table_insert(meetings, GUINT_TO_POINTER(sync->key), meeting = g_new0(Meeting, 1));
    return meeting;
}

static void add_fenced(const SbOrder *order, const SbWarp *warp, unsigned lane, SbMemoryScope scope, SbClock **clock)
{
    const SbWarpOrder *own = sb_warp_order(order, warp);
    sb_clock_join(clock, sb_block_order(order, warp->block)->view.parts[SB_FENCED + scope]);
    sb_clock_join(clock, own->views[lane].parts[SB_FENCED + scope]);
    if (own->fenced_at[scope][lane])
        add_lanes(order, warp, sb_lane_bit(lane), own->fenced_at[scope][lane], clock);
}

static void arrive(SbOrder *order, const SbSync *sync, SbView *arriving)
{
    const SbWarp *warp = sync->warp;
    SbClock **known = &arriving->parts[SB_KNOWN];
    if (sync->op && sync->op->kind == SB_OP_MBARRIER && !sync->op->memory.releases) {
        add_fenced(order, warp, sb_first_lane(sync->lanes), SB_SCOPE_BLOCK, known);
        return;
    }
    pool_views(order, warp, sync->lanes, arriving);
    add_lanes(order, warp, sync->lanes, tick(order, warp->block), known);
    if (sb_warp_order(order, warp)->synced > sb_block_order(order, warp->block)->synced)
        sb_clock_raise(known, order->levels, key_of(warp, KEY_WARPS + warp->index), 1,
                       sb_warp_order(order, warp)->synced);
}

static void meet(SbOrder *order, const SbSync *sync)
{
    Meeting *meeting = meeting_of(order, sync);
    SbWarpOrder *own = sb_warp_order(order, sync->warp);
    switch (sync->kind) {
    case SB_SYNC_ARRIVE:
        arrive(order, sync, &meeting->arriving);
        break;
    case SB_SYNC_COMPLETE:
        for (unsigned part = 0; part < SB_VIEW_PARTS; part++)
            sb_clock_set(&meeting->completed.parts[part], meeting->arriving.parts[part]);
        break;
    case SB_SYNC_DEPART:
        teach_view(own, sync->lanes, &meeting->completed);
        break;
    case SB_SYNC_GLIMPSE:
        teach(own, sync->lanes, SB_SEEN + SB_SCOPE_BLOCK, meeting->completed.parts[SB_KNOWN]);
        break;
    case SB_SYNC_RESET:
        clear_view(&meeting->arriving);
        clear_view(&meeting->completed);
        break;
    default:
        sb_clock_raise(&meeting->arriving.parts[SB_KNOWN], order->levels,
                       key_of(sync->warp, KEY_CHANNELS + sb_channel_of(sync->key)), 1, tick(order, sync->warp->block));
    }
}

void sb_order_sync(SbOrder *order, const SbSync *sync)
{
    if (sync->kind == SB_SYNC_FENCE)
        fence(order, sync);
    else if (sync->kind == SB_SYNC_BLOCK)
        sync_block(order, sync->warp->block);
    else if (sync->kind == SB_SYNC_WARP)
        sync_warp(order, sync->warp);
    else if (sync->kind != SB_SYNC_COMMIT_COPIES && sync->kind != SB_SYNC_AWAIT_COPIES)
        meet(order, sync);
}

static GHashTable *flags_at(const SbOrder *order, const SbWarp *warp, SbMemoryScope scope)
{
    return scope == SB_SCOPE_BLOCK ? sb_block_order(order, warp->block)->flags : order->flags;
}

static SbMemoryScope widest_scope(const SbAccess *access)
{
    return access->region->space == SB_SPACE_SHARED ? SB_SCOPE_BLOCK : access->op->memory.scope;
}

void sb_order_read_flag(SbOrder *order, const SbAccess *access, unsigned lane)
{
    SbWarpOrder *own = sb_warp_order(order, access->warp);
    const uint8_t *address = access->region->data + access->offsets[lane];
    for (SbMemoryScope scope = 0; order->has_flags && scope <= widest_scope(access); scope++) {
        SbClock *released = g_hash_table_lookup(flags_at(order, access->warp, scope), address);
        own->informed |= released ? sb_lane_bit(lane) : 0;
        sb_clock_join(&own->views[lane].parts[access->op->memory.acquires ? SB_KNOWN : SB_SEEN + scope], released);
    }
}

bool sb_order_has_fenced(const SbOrder *order, const SbWarp *warp, unsigned lane)
{
    const SbWarpOrder *own = sb_warp_order(order, warp);
    return sb_block_order(order, warp->block)->view.parts[SB_FENCED] ||
           (own->informed >> lane & 1 && (own->fenced_at[SB_SCOPE_BLOCK][lane] || own->views[lane].parts[SB_FENCED]));
}

/* A location keeps all that was released through it, as if every write continued the release sequence. */
void sb_order_write_flag(SbOrder *order, const SbAccess *access, unsigned lane)
{
    const SbWarp *warp = access->warp;
    bool releases = access->op->memory.releases;
    if (!releases && !sb_order_has_fenced(order, warp, lane))
        return;
    uint8_t *address = access->region->data + access->offsets[lane];
    uint32_t now = releases ? tick(order, warp->block) : 0;
    for (SbMemoryScope scope = 0; scope <= widest_scope(access); scope++) {
        GHashTable *flags = flags_at(order, warp, scope);
        SbClock *released = NULL;
        g_hash_table_steal_extended(flags, address, NULL, (void **)&released);
        if (releases) {
            sb_clock_join(&released, sb_warp_order(order, warp)->views[lane].parts[SB_KNOWN]);
            add_common_past(order, warp, &released);
            add_lanes(order, warp, sb_lane_bit(lane), now, &released);
        } else {
            add_fenced(order, warp, lane, scope, &released);
        }
        g_hash_table_insert(flags, address, released);
    }
    order->has_flags = true;
}
