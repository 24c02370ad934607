#include "sim/race/happens_before.h"

static void free_release(void *data)
{
    SbRelease *release = data;
    sb_past_clear(&release->past);
    sb_clock_set(&release->signalled, NULL);
    g_free(release);
}

static GHashTable *new_release_table(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_release);
}

static void clear_barrier(SbHbBarrier *barrier)
{
    sb_view_clear(&barrier->arriving);
    sb_view_clear(&barrier->completed);
}

static void free_barrier(void *barrier)
{
    clear_barrier(barrier);
    g_free(barrier);
}

static void free_channel(void *channel)
{
    g_array_unref(((SbHbChannel *)channel)->groups);
    g_free(channel);
}

static void free_clock(void *clock)
{
    sb_clock_set((SbClock **)&clock, NULL);
}

static void free_cluster(void *data)
{
    SbHbCluster *cluster = data;
    clear_barrier(&cluster->barrier);
    g_hash_table_unref(cluster->released);
    g_free(cluster);
}

static void free_grid(void *data)
{
    SbHbGrid *grid = data;
    sb_past_clear(&grid->start);
    sb_past_clear(&grid->end);
    g_clear_pointer(&grid->clusters, g_hash_table_unref);
    g_free(grid);
}

SbHappensBefore *sb_hb_new(void)
{
    SbHappensBefore *relation = g_new(SbHappensBefore, 1);
    *relation = (SbHappensBefore){
        .floor = SB_EPOCHS_PER_GRANT,
        .next_epoch = SB_EPOCHS_PER_GRANT,
        .owners = g_array_new(false, false, sizeof(uint32_t)),
        .actors = g_array_new(false, false, sizeof(SbActor)),
        .grids = g_ptr_array_new_with_free_func(free_grid),
        .released = new_release_table(),
    };
    return relation;
}

void sb_hb_free(SbHappensBefore *relation)
{
    g_array_unref(relation->owners);
    g_array_unref(relation->actors);
    g_ptr_array_unref(relation->grids);
    g_hash_table_unref(relation->released);
    g_free(relation);
}

void sb_hb_synchronize(SbHappensBefore *relation)
{
    relation->floor = relation->next_epoch;
    relation->has_released = false;
    g_array_set_size(relation->owners, 0);
    g_array_set_size(relation->actors, 0);
    g_ptr_array_set_size(relation->grids, 0);
    g_hash_table_remove_all(relation->released);
}

static uint32_t add_actor(SbHappensBefore *relation, SbActor actor)
{
    g_array_append_val(relation->actors, actor);
    return relation->actors->len - 1;
}

static void grant_epochs(SbHappensBefore *relation, SbTimeline *timeline)
{
    timeline->now = relation->next_epoch;
    g_array_append_val(relation->owners, timeline->actor);
    if (relation->next_epoch > UINT32_MAX - 2 * SB_EPOCHS_PER_GRANT)
        relation->out_of_epochs = true;
    else
        relation->next_epoch += SB_EPOCHS_PER_GRANT;
}

uint32_t sb_hb_tick(SbHappensBefore *relation, SbTimeline *timeline)
{
    if (++timeline->now % SB_EPOCHS_PER_GRANT == 0)
        grant_epochs(relation, timeline);
    return timeline->now;
}

/* PTX ISA, "Memory synchronization": the completion of a task synchronizes with the start of one that CUDA orders after
 * it.
 */
SbHbGrid *sb_hb_grid_start(SbHappensBefore *relation, uint32_t cluster_size, SbHbGrid *const *predecessors,
                           size_t count)
{
    SbHbGrid *grid = g_new(SbHbGrid, 1);
    *grid = (SbHbGrid){relation, add_actor(relation, (SbActor){0}), .cluster_size = cluster_size};
    if (cluster_size > 1)
        grid->clusters = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_cluster);
    for (size_t i = 0; i < count; i++)
        sb_past_join(&grid->start, &predecessors[i]->end);
    g_ptr_array_add(relation->grids, grid);
    return grid;
}

void sb_hb_grid_overlap(SbHbGrid *grid, const SbHbGrid *prerequisite)
{
    sb_past_join(&grid->start, &prerequisite->start);
}

/* The end of a grid is a fence for every proxy. */
void sb_hb_grid_end(SbHbGrid *grid, const SbHbGrid *prerequisite)
{
    SbClock **all = &grid->end.proxies[SB_PROXY_GENERIC];
    sb_past_join(&grid->end, &grid->start);
    if (prerequisite)
        sb_past_join(&grid->end, &prerequisite->end);
    sb_clock_raise(all, sb_hb_key(grid->actor, SB_KEY_WHOLE), 1, UINT32_MAX);
    for (SbProxy proxy = SB_PROXY_GENERIC + 1; proxy < SB_PROXY_COUNT; proxy++)
        sb_clock_set(&grid->end.proxies[proxy], *all);
}

SbHbBlock *sb_hb_block_new(uint32_t warp_count)
{
    SbHbBlock *block = g_malloc0(sizeof *block + warp_count * sizeof(SbHbWarp));
    block->barriers = g_hash_table_new_full(NULL, NULL, NULL, free_barrier);
    block->channels = g_hash_table_new_full(NULL, NULL, NULL, free_channel);
    block->released = new_release_table();
    block->acquired_maps = g_hash_table_new_full(NULL, NULL, NULL, free_clock);
    block->warp_count = warp_count;
    for (uint32_t i = 0; i < warp_count; i++) {
        block->warps[i].block = block;
        block->warps[i].index = i;
    }
    return block;
}

void sb_hb_block_free(SbHbBlock *block)
{
    g_hash_table_unref(block->barriers);
    g_hash_table_unref(block->channels);
    g_hash_table_unref(block->released);
    g_hash_table_unref(block->acquired_maps);
    g_free(block);
}

static SbHbCluster *join_cluster(SbHbGrid *grid, uint64_t number, uint32_t actor)
{
    SbHbCluster *cluster = g_hash_table_lookup(grid->clusters, &number);
    if (!cluster) {
        cluster = g_new(SbHbCluster, 1);
        *cluster = (SbHbCluster){number, actor, grid->relation->next_epoch, .released = new_release_table(),
                                 .barrier.scope = SB_SCOPE_CLUSTER};
        g_hash_table_insert(grid->clusters, &cluster->number, cluster);
    }
    return cluster;
}

void sb_hb_block_start(SbHbBlock *block, SbHbGrid *grid, SbDim id, uint64_t cluster)
{
    SbHappensBefore *relation = block->relation = grid->relation;
    uint32_t actor = relation->actors->len;
    block->grid = grid;
    block->cluster = grid->clusters ? join_cluster(grid, cluster, actor) : NULL;
    block->time.actor =
        add_actor(relation, (SbActor){actor, block->cluster ? block->cluster->actor : actor, grid->actor, id});
    grant_epochs(relation, &block->time);
    block->first = block->synced = block->time.now;
    sb_past_join(&block->view.parts[SB_KNOWN], &grid->start);
}

void sb_hb_clear_views(SbHbWarp *warp)
{
    SB_EACH_LANE (lane, warp->has_view) {
        sb_view_clear(&warp->views[lane]);
        for (SbMemoryScope scope = 0; scope < SB_SCOPE_COUNT; scope++)
            warp->fenced_at[scope][lane] = 0;
    }
    warp->has_view = 0;
}

void sb_hb_block_end(SbHbBlock *block)
{
    SbHbGrid *grid = block->grid;
    bool has_company = block->relation->grids->len > 1;
    for (SbHbWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        SB_EACH_LANE (lane, has_company ? warp->has_view : 0)
            sb_past_join(&grid->end, &warp->views[lane].parts[SB_KNOWN]);
        sb_hb_clear_views(warp);
        if (warp->copies.in_use) {
            g_array_unref(warp->copies.groups);
            warp->copies = (SbHbCopies){0};
        }
    }
    if (has_company)
        sb_past_join(&grid->end, &block->view.parts[SB_KNOWN]);
    sb_view_clear(&block->view);
    sb_clock_set(&block->copies, NULL);
    block->has_copies = false;
    g_hash_table_remove_all(block->barriers);
    g_hash_table_remove_all(block->channels);
    g_hash_table_remove_all(block->released);
    g_hash_table_remove_all(block->acquired_maps);
    if (block->cluster && ++block->cluster->blocks_ended == grid->cluster_size)
        g_hash_table_remove(grid->clusters, &block->cluster->number);
}

SbHbBarrier *sb_hb_barrier(SbHbBlock *block, uint32_t key)
{
    SbHbBarrier *barrier = g_hash_table_lookup(block->barriers, GUINT_TO_POINTER(key));
    if (!barrier) {
        barrier = g_new0(SbHbBarrier, 1);
        barrier->owner = block;
        g_hash_table_insert(block->barriers, GUINT_TO_POINTER(key), barrier);
    }
    return barrier;
}

SbHbChannel *sb_hb_channel(SbHbBlock *block, SbChannel channel)
{
    SbHappensBefore *relation = block->relation;
    void *key = GSIZE_TO_POINTER((size_t)channel.index * SB_CHANNEL_KINDS + channel.kind);
    SbHbChannel *known = g_hash_table_lookup(block->channels, key);
    if (!known) {
        known = g_new(SbHbChannel, 1);
        known->groups = g_array_new(false, false, sizeof(uint32_t));
        known->time.actor = add_actor(relation, g_array_index(relation->actors, SbActor, block->time.actor));
        grant_epochs(relation, &known->time);
        g_hash_table_insert(block->channels, key, known);
    }
    return known;
}

uint32_t sb_hb_channel_epoch(SbHbBlock *block, SbChannel channel)
{
    SbHbChannel *known = sb_hb_channel(block, channel);
    while (known->groups->len < channel.group) {
        uint32_t epoch = sb_hb_tick(block->relation, &known->time);
        g_array_append_val(known->groups, epoch);
    }
    return channel.group ? g_array_index(known->groups, uint32_t, channel.group - 1) : known->time.now;
}

static bool clock_covers(const SbHappensBefore *relation, const SbClock *clock, SbStamp stamp)
{
    if (!clock)
        return false;
    uint64_t base = sb_hb_key(sb_hb_owner(relation, stamp), 0);
    bool covers = stamp.agent == SB_AGENT_COPY ? sb_clock_get(clock, base + SB_KEY_COPIES + stamp.thread) > stamp.epoch
                                               : sb_clock_get(clock, base + SB_KEY_WHOLE) > stamp.epoch;
    if (!covers && stamp.agent == SB_AGENT_THREAD)
        covers = sb_clock_get(clock, base + SB_KEY_THREADS + stamp.thread) > stamp.epoch ||
                 sb_clock_get(clock, base + SB_KEY_WARPS + stamp.thread / SB_WARP_SIZE) > stamp.epoch;
    return covers || (relation->grids->len > 1 &&
                      sb_clock_get(clock, sb_hb_key(sb_hb_actor(relation, stamp)->grid, SB_KEY_WHOLE)) > 0);
}

static bool views_cover(const SbHbWarp *warp, unsigned lane, unsigned part, SbProxy proxy, SbStamp stamp)
{
    const SbHbBlock *block = warp->block;
    return clock_covers(block->relation, warp->views[lane].parts[part].proxies[proxy], stamp) ||
           clock_covers(block->relation, block->view.parts[part].proxies[proxy], stamp);
}

bool sb_hb_view_covers(const SbHbWarp *warp, unsigned lane, unsigned part, SbStamp stamp)
{
    return views_cover(warp, lane, part, SB_PROXY_GENERIC, stamp);
}

bool sb_hb_views_all_cover(const SbHbWarp *warp, SbStamp stamp)
{
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++) {
        bool is_like_last = lane > 0 && warp->views[lane].parts[SB_KNOWN].proxies[SB_PROXY_GENERIC] ==
                                            warp->views[lane - 1].parts[SB_KNOWN].proxies[SB_PROXY_GENERIC];
        if (!is_like_last && !sb_hb_view_covers(warp, lane, SB_KNOWN, stamp))
            return false;
    }
    return true;
}

bool sb_hb_crosses_proxy(const SbHbWarp *warp, unsigned lane, SbProxy proxy, SbStamp stamp)
{
    return stamp.epoch < warp->block->relation->floor || views_cover(warp, lane, SB_KNOWN, proxy, stamp) ||
           views_cover(warp, lane, SB_FINISHED, proxy, stamp);
}

bool sb_hb_acquired_map(const SbHbBlock *block, uint64_t address, SbStamp stamp)
{
    return clock_covers(block->relation, g_hash_table_lookup(block->acquired_maps, GSIZE_TO_POINTER(address)), stamp);
}

bool sb_hb_is_over(const SbHbWarp *warp, unsigned lane, SbStamp stamp)
{
    for (unsigned part = 0; part < SB_FENCED; part++)
        if (sb_hb_view_covers(warp, lane, part, stamp))
            return true;
    return false;
}

bool sb_hb_has_started(const SbHbWarp *warp, unsigned lane, const SbHbBlock *other)
{
    uint64_t keys = sb_hb_key(other->time.actor, 0);
    for (unsigned part = 0; part < SB_FENCED; part++)
        if (sb_clock_has_any(warp->views[lane].parts[part].proxies[SB_PROXY_GENERIC], keys, SB_KEYS_PER_ACTOR) ||
            sb_clock_has_any(warp->block->view.parts[part].proxies[SB_PROXY_GENERIC], keys, SB_KEYS_PER_ACTOR))
            return true;
    return false;
}

bool sb_hb_key_covers(const SbHbWarp *warp, unsigned lane, unsigned part_count, unsigned within, SbStamp stamp)
{
    uint64_t key = sb_hb_key(sb_hb_owner(warp->block->relation, stamp), within);
    for (unsigned part = 0; part < part_count; part++)
        if (sb_clock_get(warp->views[lane].parts[part].proxies[SB_PROXY_GENERIC], key) > stamp.epoch ||
            sb_clock_get(warp->block->view.parts[part].proxies[SB_PROXY_GENERIC], key) > stamp.epoch)
            return true;
    return false;
}
