#include "sim/race/synchronize.h"

static uint32_t tick(SbHbBlock *block)
{
    return sb_hb_tick(block->relation, &block->time);
}

static SbClock **generic(SbPast *past)
{
    return &past->proxies[SB_PROXY_GENERIC];
}

/* `keys` is the first of a range with one for each thread. */
static void raise_lanes(SbClock **clock, const SbHbWarp *warp, unsigned keys, SbLanes lanes, uint32_t time)
{
    sb_clock_raise(clock, sb_hb_key(warp->block->time.actor, keys + warp->index * SB_WARP_SIZE), lanes, time);
}

static void add_complete_copies(SbClock **clock, const SbHbWarp *warp, SbLanes lanes, SbAudience audience)
{
    const uint32_t *complete = warp->copies.complete[audience];
    for (SbLanes rest = warp->copies.in_use ? lanes : 0; rest;) {
        uint32_t time = complete[sb_first_lane(rest)];
        SbLanes alike = 0;
        SB_EACH_LANE (lane, rest)
            alike |= complete[lane] == time ? sb_lane_bit(lane) : 0;
        raise_lanes(clock, warp, SB_KEY_COPIES, time ? alike : 0, time);
        rest &= ~alike;
    }
}

/* Adds what barriers of the whole block have ordered before all of its threads. */
static void add_block_past(SbPast *past, SbHbBlock *block)
{
    sb_past_join(past, &block->view.parts[SB_KNOWN]);
    if (block->synced > block->first)
        sb_clock_raise(generic(past), sb_hb_key(block->time.actor, SB_KEY_WHOLE), 1, block->synced);
    if (block->has_copies && !block->copies)
        for (uint32_t i = 0; i < block->warp_count; i++)
            add_complete_copies(&block->copies, &block->warps[i], SB_ALL_LANES, SB_TO_BLOCK);
    sb_clock_join(generic(past), block->copies);
}

/* The same for barriers of the whole warp since then. */
static void add_warp_past(SbPast *past, const SbHbWarp *warp)
{
    if (warp->synced <= warp->block->synced)
        return;
    sb_clock_raise(generic(past), sb_hb_key(warp->block->time.actor, SB_KEY_WARPS + warp->index), 1, warp->synced);
    add_complete_copies(generic(past), warp, SB_ALL_LANES, SB_TO_WARP);
}

/* Adds the lanes' own accesses before the epoch `now`, and the copies that they have waited for. */
static void add_own_accesses(SbClock **clock, const SbHbWarp *warp, SbLanes lanes, uint32_t now)
{
    raise_lanes(clock, warp, SB_KEY_THREADS, lanes, now);
    add_complete_copies(clock, warp, lanes, SB_TO_THREAD);
}

/* A block that is alone in its cluster keeps nothing apart for that scope. */
static SbMemoryScope effective_scope(const SbHbBlock *block, SbMemoryScope scope)
{
    return scope == SB_SCOPE_CLUSTER && !block->cluster ? SB_SCOPE_BLOCK : scope;
}

static SbMemoryScope next_scope(const SbHbBlock *block, SbMemoryScope scope)
{
    return scope == SB_SCOPE_BLOCK && !block->cluster ? SB_SCOPE_DEVICE : scope + 1;
}

/* PTX ISA, "Release and Acquire Patterns": a strong read followed by a fence is an acquire, and a fence followed by a
 * strong write is a release. */
void sb_hb_fence(SbHbWarp *warp, SbLanes lanes, SbOrdering ordering)
{
    SbHbBlock *block = warp->block;
    uint32_t now = tick(block);
    SbPast common = {0};
    add_block_past(&common, block);
    add_warp_past(&common, warp);
    warp->has_view |= lanes;
    SB_EACH_LANE (lane, lanes) {
        SbPast *parts = warp->views[lane].parts;
        for (SbMemoryScope scope = 0; ordering.acquires && scope <= ordering.scope; scope = next_scope(block, scope)) {
            sb_past_join(&parts[SB_KNOWN], &block->view.parts[SB_ACQUIRABLE + scope]);
            sb_past_join(&parts[SB_KNOWN], &parts[SB_ACQUIRABLE + scope]);
            sb_past_clear(&parts[SB_ACQUIRABLE + scope]);
        }
        for (SbMemoryScope scope = 0; ordering.releases && scope <= ordering.scope; scope = next_scope(block, scope)) {
            sb_past_join(&parts[SB_FENCED + scope], &common);
            sb_past_join(&parts[SB_FENCED + scope], &parts[SB_KNOWN]);
            add_complete_copies(generic(&parts[SB_FENCED + scope]), warp, sb_lane_bit(lane), SB_TO_THREAD);
            warp->fenced_at[scope][lane] = now;
        }
    }
    sb_past_clear(&common);
}

/* PTX ISA, "Async Proxy": the fence orders what happens before it, before the proxy's accesses that follow it. */
void sb_hb_proxy_fence(SbHbWarp *warp, SbLanes lanes, SbProxy proxy)
{
    uint32_t now = tick(warp->block);
    SbPast common = {0};
    add_block_past(&common, warp->block);
    add_warp_past(&common, warp);
    warp->has_view |= lanes;
    SB_EACH_LANE (lane, lanes) {
        SbPast *known = &warp->views[lane].parts[SB_KNOWN], *finished = &warp->views[lane].parts[SB_FINISHED];
        sb_clock_join(generic(known), *generic(&common));
        add_own_accesses(generic(known), warp, sb_lane_bit(lane), now);
        sb_clock_set(&known->proxies[proxy], *generic(known));
        sb_clock_join(generic(finished), *generic(&warp->block->view.parts[SB_FINISHED]));
        sb_clock_set(&finished->proxies[proxy], *generic(finished));
    }
    sb_past_clear(&common);
}

/* PTX ISA, "membar/fence": the tensormap proxy takes a release fence, and then an acquire fence on the map's address.
 */
void sb_hb_acquire_map(SbHbWarp *warp, unsigned lane, uint64_t address)
{
    SbHbBlock *block = warp->block;
    SbPast *known = &warp->views[lane].parts[SB_KNOWN];
    warp->has_view |= sb_lane_bit(lane);
    sb_past_join(known, &block->view.parts[SB_KNOWN]);
    sb_clock_set(&known->proxies[SB_PROXY_TENSOR_MAP], known->proxies[SB_PROXY_MAP_RELEASED]);
    SbClock *acquired = NULL;
    sb_clock_set(&acquired, g_hash_table_lookup(block->acquired_maps, GSIZE_TO_POINTER(address)));
    sb_clock_join(&acquired, known->proxies[SB_PROXY_TENSOR_MAP]);
    g_hash_table_insert(block->acquired_maps, GSIZE_TO_POINTER(address), acquired);
}

void sb_hb_fence_mbarrier_inits(SbHbWarp *warp, SbLanes lanes)
{
    uint32_t now = tick(warp->block);
    warp->has_view |= lanes;
    for (SbMemoryScope scope = 0; scope <= SB_SCOPE_CLUSTER; scope = next_scope(warp->block, scope))
        SB_EACH_LANE (lane, lanes)
            raise_lanes(generic(&warp->views[lane].parts[SB_FENCED + scope]), warp, SB_KEY_MBARRIER_INITS,
                        sb_lane_bit(lane), now);
}

bool sb_hb_has_fenced(const SbHbWarp *warp, unsigned lane)
{
    return !sb_past_is_empty(&warp->block->view.parts[SB_FENCED]) ||
           (warp->has_view >> lane & 1 &&
            (warp->fenced_at[SB_SCOPE_BLOCK][lane] || !sb_past_is_empty(&warp->views[lane].parts[SB_FENCED])));
}

static void add_fenced(SbPast *past, const SbHbWarp *warp, unsigned lane, SbMemoryScope scope)
{
    sb_past_join(past, &warp->block->view.parts[SB_FENCED + scope]);
    sb_past_join(past, &warp->views[lane].parts[SB_FENCED + scope]);
    if (warp->fenced_at[scope][lane])
        raise_lanes(generic(past), warp, SB_KEY_THREADS, sb_lane_bit(lane), warp->fenced_at[scope][lane]);
}

/* PTX ISA, "Morally strong operations": a release and an acquire synchronise only if the scope of each includes the
 * other's thread. So every block, every cluster and the device keep apart what was released to them. */
static GHashTable *released_to(const SbHbBlock *block, SbMemoryScope scope)
{
    return scope == SB_SCOPE_BLOCK     ? block->released
           : scope == SB_SCOPE_CLUSTER ? block->cluster->released
                                       : block->relation->released;
}

static SbRelease *find_release(const SbHbBlock *block, SbMemoryScope scope, SbFlag flag)
{
    return g_hash_table_lookup(released_to(block, scope), GSIZE_TO_POINTER(flag.address));
}

static SbRelease *make_release(const SbHbBlock *block, SbMemoryScope scope, SbFlag flag)
{
    SbRelease *release = find_release(block, scope, flag);
    if (!release)
        g_hash_table_insert(released_to(block, scope), GSIZE_TO_POINTER(flag.address), release = g_new0(SbRelease, 1));
    block->relation->has_released = true;
    return release;
}

/* NULL if nothing has been released through it. */
static SbRelease *find_location(const SbHbBlock *block, SbFlag flag)
{
    return block->relation->has_released ? find_release(block, flag.reach, flag) : NULL;
}

void sb_hb_strong_read(SbHbWarp *warp, unsigned lane, SbFlag flag, SbOrdering ordering)
{
    const SbHbBlock *block = warp->block;
    const SbRelease *location = find_location(block, flag);
    for (SbMemoryScope scope = 0; location && scope <= MIN(ordering.scope, flag.reach);
         scope = next_scope(block, scope)) {
        const SbRelease *release = scope == flag.reach ? location : find_release(block, scope, flag);
        if (!release || release->sequence != location->sequence || sb_past_is_empty(&release->past))
            continue;
        warp->has_view |= sb_lane_bit(lane);
        sb_past_join(&warp->views[lane].parts[ordering.acquires ? SB_KNOWN : SB_ACQUIRABLE + scope], &release->past);
    }
}

static void add_whole_past(SbPast *past, SbHbWarp *warp, unsigned lane, uint32_t now)
{
    sb_past_join(past, &warp->views[lane].parts[SB_KNOWN]);
    add_block_past(past, warp->block);
    add_warp_past(past, warp);
    add_own_accesses(generic(past), warp, sb_lane_bit(lane), now);
}

/* PTX ISA, "Observation Order": a read observes a write only through atomic updates, so a store ends what was released
 * before it. "Release and Acquire Patterns" excepts a store by the thread that made the release operation. */
void sb_hb_strong_write(SbHbWarp *warp, unsigned lane, SbFlag flag, SbOrdering ordering, bool is_update)
{
    SbHbBlock *block = warp->block;
    bool publishes = ordering.releases || sb_hb_has_fenced(warp, lane);
    SbRelease *location = publishes   ? make_release(block, flag.reach, flag)
                          : is_update ? NULL
                                      : find_location(block, flag);
    uint64_t writer = sb_hb_key(block->time.actor, warp->index * SB_WARP_SIZE + lane) + 1;
    if (location && !is_update && location->releaser != writer) {
        location->sequence++;
        location->releaser = 0;
        sb_past_clear(&location->past);
    }
    if (!location || !publishes)
        return;
    location->releaser = ordering.releases ? writer : location->releaser;
    uint32_t now = ordering.releases ? tick(block) : 0;
    for (SbMemoryScope scope = 0; scope <= MIN(ordering.scope, flag.reach); scope = next_scope(block, scope)) {
        SbRelease *release = scope == flag.reach ? location : make_release(block, scope, flag);
        if (release->sequence != location->sequence)
            sb_past_clear(&release->past);
        release->sequence = location->sequence;
        if (ordering.releases)
            add_whole_past(&release->past, warp, lane, now);
        else
            add_fenced(&release->past, warp, lane, scope);
    }
}

void sb_hb_signal_write(SbHbWarp *warp, unsigned lane, SbFlag flag)
{
    SbRelease *location = make_release(warp->block, flag.reach, flag);
    SbPast past = {{g_steal_pointer(&location->signalled)}};
    add_whole_past(&past, warp, lane, tick(warp->block));
    sb_past_join(&past, &warp->views[lane].parts[SB_SIGNALLED]);
    sb_past_join(&past, &warp->block->view.parts[SB_SIGNALLED]);
    location->signalled = g_steal_pointer(generic(&past));
    sb_past_clear(&past);
}

void sb_hb_signal_read(SbHbWarp *warp, unsigned lane, SbFlag flag)
{
    const SbRelease *location = find_location(warp->block, flag);
    if (!location || !location->signalled)
        return;
    warp->has_view |= sb_lane_bit(lane);
    sb_clock_join(generic(&warp->views[lane].parts[SB_SIGNALLED]), location->signalled);
}

/* Adds the first `part_count` parts of the lanes' own views to `view`. Within a block a barrier passes on all of them,
 * so it may stand between a fence and its flag: one thread can then publish, or acquire, for its block. */
static void merge_views(SbView *view, const SbHbWarp *warp, SbLanes lanes, unsigned part_count)
{
    for (unsigned part = 0; warp->has_view & lanes && part < part_count; part++) {
        const SbPast *previous = &(SbPast){0};
        SB_EACH_LANE (lane, warp->has_view & lanes) {
            const SbPast *own = &warp->views[lane].parts[part];
            if (!sb_past_is_empty(own) && memcmp(own, previous, sizeof *own) != 0)
                sb_past_join(&view->parts[part], previous = own);
            if (part >= SB_FENCED && warp->fenced_at[part - SB_FENCED][lane])
                raise_lanes(generic(&view->parts[part]), warp, SB_KEY_THREADS, sb_lane_bit(lane),
                            warp->fenced_at[part - SB_FENCED][lane]);
        }
    }
}

/* Lanes that shared one clock go on sharing one. */
static void join_lanes(SbHbWarp *warp, SbLanes lanes, unsigned part, const SbPast *past)
{
    for (SbProxy proxy = 0; !sb_past_is_empty(past) && proxy < SB_PROXY_COUNT; proxy++) {
        SbClock *before = NULL, *after = past->proxies[proxy];
        warp->has_view |= lanes;
        SB_EACH_LANE (lane, after ? lanes : 0) {
            SbClock **clock = &warp->views[lane].parts[part].proxies[proxy];
            if (*clock == before) {
                sb_clock_set(clock, after);
                continue;
            }
            sb_clock_set(&before, *clock);
            sb_clock_join(clock, past->proxies[proxy]);
            after = *clock;
        }
        sb_clock_set(&before, NULL);
    }
}

static void announce_copies(SbHbCopies *copies, SbAudience widest)
{
    for (SbAudience audience = SB_TO_WARP; copies->in_use && audience <= widest; audience++)
        memcpy(copies->complete[audience], copies->complete[SB_TO_THREAD], sizeof copies->complete[audience]);
}

/* PTX ISA, "Memory synchronization": each arrival at a barrier synchronizes with each wait that it completes. */
void sb_hb_sync_block(SbHbBlock *block)
{
    block->synced = tick(block);
    for (SbHbWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        if (block->has_copies)
            announce_copies(&warp->copies, SB_TO_BLOCK);
        if (!warp->has_view)
            continue;
        merge_views(&block->view, warp, SB_ALL_LANES, SB_VIEW_PARTS);
        sb_hb_clear_views(warp);
    }
    sb_clock_set(&block->copies, NULL);
}

void sb_hb_sync_warp(SbHbWarp *warp)
{
    warp->synced = tick(warp->block);
    announce_copies(&warp->copies, SB_TO_WARP);
    if (!warp->has_view)
        return;
    SbView merged = {0};
    merge_views(&merged, warp, SB_ALL_LANES, SB_VIEW_PARTS);
    sb_hb_clear_views(warp);
    for (unsigned part = 0; part < SB_VIEW_PARTS; part++)
        join_lanes(warp, SB_ALL_LANES, part, &merged.parts[part]);
    sb_view_clear(&merged);
}

/* What another block learns of the lanes from one part of their views and of their block's. */
static void add_part(SbPast *past, const SbHbWarp *warp, SbLanes lanes, unsigned part)
{
    sb_past_join(past, &warp->block->view.parts[part]);
    SB_EACH_LANE (lane, lanes & warp->has_view)
        sb_past_join(past, &warp->views[lane].parts[part]);
}

void sb_hb_arrive(SbHbWarp *warp, SbLanes lanes, SbHbBarrier *barrier, SbOrdering ordering)
{
    SbHbBlock *block = warp->block;
    SbPast *parts = barrier->arriving.parts;
    bool is_remote = barrier->owner != block;
    barrier->scope = is_remote ? SB_SCOPE_CLUSTER : barrier->scope;
    unsigned told = !ordering.releases                                                          ? SB_SIGNALLED
                    : ordering.only_finishes || (is_remote && ordering.scope == SB_SCOPE_BLOCK) ? SB_FINISHED
                                                                                                : SB_KNOWN;
    SB_EACH_LANE (lane, told == SB_KNOWN ? 0 : lanes)
        add_fenced(&parts[SB_KNOWN], warp, lane, effective_scope(block, is_remote ? SB_SCOPE_CLUSTER : SB_SCOPE_BLOCK));
    add_own_accesses(generic(&parts[told]), warp, lanes, tick(block));
    add_warp_past(&parts[told], warp);
    /* The waiters of its own block know the block's past already. */
    if (!is_remote && told == SB_KNOWN)
        return merge_views(&barrier->arriving, warp, lanes, SB_VIEW_PARTS);
    add_block_past(&parts[told], block);
    add_part(&parts[told], warp, lanes, SB_KNOWN);
    add_part(&parts[SB_SIGNALLED], warp, lanes, SB_SIGNALLED);
    add_part(&parts[ordering.releases ? SB_FINISHED : SB_SIGNALLED], warp, lanes, SB_FINISHED);
}

void sb_hb_complete(SbHbBarrier *barrier)
{
    for (unsigned part = 0; part < SB_VIEW_PARTS; part++)
        for (SbProxy proxy = 0; !sb_past_is_empty(&barrier->arriving.parts[part]) && proxy < SB_PROXY_COUNT; proxy++)
            sb_clock_set(&barrier->completed.parts[part].proxies[proxy], barrier->arriving.parts[part].proxies[proxy]);
}

void sb_hb_wait(SbHbWarp *warp, SbLanes lanes, const SbHbBarrier *barrier, bool is_relaxed)
{
    if (is_relaxed)
        join_lanes(warp, lanes, SB_ACQUIRABLE + barrier->scope, &barrier->completed.parts[SB_KNOWN]);
    for (unsigned part = is_relaxed ? SB_SIGNALLED : 0; part < (is_relaxed ? SB_ACQUIRABLE : SB_VIEW_PARTS); part++)
        join_lanes(warp, lanes, part, &barrier->completed.parts[part]);
}

void sb_hb_reset(SbHbBarrier *barrier)
{
    sb_view_clear(&barrier->arriving);
    sb_view_clear(&barrier->completed);
    barrier->scope = barrier->owner ? SB_SCOPE_BLOCK : SB_SCOPE_CLUSTER;
}

static SbHbCopies *copies_of(SbHbWarp *warp)
{
    if (!warp->copies.in_use)
        warp->copies.groups = g_array_new(false, false, sizeof(SbCopyGroup));
    warp->copies.in_use = warp->block->has_copies = true;
    return &warp->copies;
}

void sb_hb_commit_copies(SbHbWarp *warp, SbLanes lanes)
{
    SbCopyGroup group = {lanes, tick(warp->block)};
    g_array_append_val(copies_of(warp)->groups, group);
}

/* PTX ISA, "cp.async.wait_group": the copies' writes become visible to the waiting thread alone. */
void sb_hb_await_copies(SbHbWarp *warp, SbLanes lanes, uint32_t pending)
{
    SbHbCopies *copies = copies_of(warp);
    SbCopyGroup *groups = (SbCopyGroup *)(void *)copies->groups->data;
    uint32_t newer[SB_WARP_SIZE] = {0}, kept = 0;
    for (size_t i = copies->groups->len; i-- > 0;)
        SB_EACH_LANE (lane, groups[i].lanes & lanes) {
            if (newer[lane]++ < pending)
                continue;
            copies->complete[SB_TO_THREAD][lane] = MAX(copies->complete[SB_TO_THREAD][lane], groups[i].end);
            groups[i].lanes &= ~sb_lane_bit(lane);
        }
    for (size_t i = 0; i < copies->groups->len; i++)
        if (groups[i].lanes)
            groups[kept++] = groups[i];
    g_array_set_size(copies->groups, kept);
}

/* PTX ISA, "cp.async.mbarrier.arrive": it tracks all of the thread's prior copies, and none of its other accesses. */
void sb_hb_signal_copies(SbHbWarp *warp, SbLanes lanes, SbHbBarrier *barrier)
{
    uint32_t now = tick(warp->block);
    SB_EACH_LANE (lane, lanes)
        copies_of(warp)->signalled[lane] = now;
    raise_lanes(generic(&barrier->arriving.parts[SB_KNOWN]), warp, SB_KEY_COPIES, lanes, now);
}

/* Adds the channel's accesses that precede its `group`; all of them, if it has no groups. PTX ISA, "Async Proxy": their
 * completion implies a proxy fence, so generic accesses may follow without one. */
static void add_channel(SbPast *past, SbHbBlock *block, SbChannel channel, unsigned key)
{
    SbTimeline *time = &sb_hb_channel(block, channel)->time;
    uint32_t end = channel.group ? sb_hb_channel_epoch(block, channel) : sb_hb_tick(block->relation, time);
    sb_clock_raise(generic(past), sb_hb_key(time->actor, key), 1, end);
}

void sb_hb_signal_channel(SbHbBlock *block, SbChannel channel, SbHbBarrier *barrier)
{
    add_channel(&barrier->arriving.parts[SB_KNOWN], block, channel, SB_KEY_WHOLE);
}

void sb_hb_await_channel(SbHbWarp *warp, SbLanes lanes, SbChannel channel)
{
    SbPast complete = {0};
    add_channel(&complete, warp->block, channel, SB_KEY_WHOLE);
    join_lanes(warp, lanes, SB_KNOWN, &complete);
    sb_past_clear(&complete);
}

void sb_hb_announce_issue(SbHbWarp *warp, unsigned lane, SbChannel channel)
{
    warp->has_view |= sb_lane_bit(lane);
    add_channel(&warp->views[lane].parts[SB_KNOWN], warp->block, channel, SB_KEY_ISSUED);
}

/* PTX ISA, "griddepcontrol". */
void sb_hb_await_grid(SbHbWarp *warp, SbLanes lanes, const SbHbGrid *prerequisite)
{
    SbPast awaited = {0};
    sb_clock_raise(generic(&awaited), sb_hb_key(warp->block->grid->actor, SB_KEY_AWAITED), 1, 1);
    join_lanes(warp, lanes, SB_KNOWN, prerequisite ? &prerequisite->end : &awaited);
    sb_past_clear(&awaited);
}

bool sb_hb_has_awaited_grid(const SbHbWarp *warp, unsigned lane)
{
    uint64_t key = sb_hb_key(warp->block->grid->actor, SB_KEY_AWAITED);
    return sb_clock_get(warp->views[lane].parts[SB_KNOWN].proxies[SB_PROXY_GENERIC], key) ||
           sb_clock_get(warp->block->view.parts[SB_KNOWN].proxies[SB_PROXY_GENERIC], key);
}
