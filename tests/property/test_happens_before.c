/* Gives the same random events to the simulator's happens-before relation and to the plain model. After each one, they
 * must agree for every thread of the block on every access so far. `-m thorough` tries many more. */
#include "property/model.h"
#include "sim/race/synchronize.h"

enum { STEPS = 900 };

typedef enum { WAITING, RESIDENT, ENDED } Phase;

/* How often an answer was no and yes, to show that the events reach every kind of order. */
typedef struct {
    unsigned by_agent[SB_AGENT_CHANNEL + 1][SB_SCOPE_COUNT][2], across_grids[2], across_proxies[SB_PROXY_COUNT][2],
        only_finished;
} Answers;

typedef struct {
    uint32_t seed;
    GRand *random;
    Answers *answers;
    Model model;
    SbHappensBefore *relation;
    SbHbGrid *grids[GRIDS];
    SbHbBlock *const *blocks;
    Phase grid_phases[GRIDS], block_phases[BLOCKS];
    SbStamp stamps[MOST_ACCESSES];
    unsigned blocks_of[MOST_ACCESSES];
} Execution;

/* Who acts, and on which barrier if the event needs one. */
typedef struct {
    unsigned block, first_thread; /* of the warp, as the model numbers them */
    SbHbWarp *warp;
    SbLanes lanes;
    SbHbBarrier *barrier;
    ModelBarrier *model_barrier;
} Actor;

static unsigned below(Execution *run, unsigned limit)
{
    return (unsigned)g_rand_int_range(run->random, 0, (int)limit);
}

static void choose_own_barrier(Execution *run, Actor *actor, unsigned block)
{
    unsigned key = below(run, BARRIERS);
    actor->barrier = sb_hb_barrier(run->blocks[block], 8 * key);
    actor->model_barrier = &run->model.barriers[block][key];
}

static void choose_barrier(Execution *run, Actor *actor, bool may_be_remote)
{
    SbHbCluster *cluster = actor->warp->block->cluster;
    bool has_peer = cluster && run->block_phases[actor->block ^ 1] == RESIDENT;
    choose_own_barrier(run, actor, may_be_remote && has_peer && below(run, 3) == 0 ? actor->block ^ 1 : actor->block);
    if (cluster && below(run, 3) == 0) {
        actor->barrier = &cluster->barrier;
        actor->model_barrier = &run->model.cluster_barriers[model_cluster_of(&run->model, actor->block)];
    }
}

/* A block's first channel has groups, as a warpgroup's has. Its second has none, and completes on mbarriers. */
static SbChannel grouped(unsigned group)
{
    return (SbChannel){SB_CHANNEL_WGMMA, .group = group + 1};
}

static const SbChannel ungrouped = {.kind = SB_CHANNEL_TENSOR_CORE};

static void make_access(Execution *run, Actor *actor)
{
    if (run->model.access_count == MOST_ACCESSES)
        return;
    SbAgent agent = below(run, SB_AGENT_CHANNEL + 1);
    unsigned lane = below(run, LANES_PER_WARP), index = below(run, CHANNELS);
    SbHbBlock *block = actor->warp->block;
    ModelChannel *channel = &run->model.channels[actor->block][index];
    unsigned group = index == 0 ? channel->awaited + below(run, 3) : 0;
    unsigned access = model_access(&run->model, actor->first_thread + lane, agent, &channel->groups[group]);
    run->blocks_of[access] = actor->block;
    run->stamps[access] = (SbStamp){.epoch = agent == SB_AGENT_CHANNEL
                                                 ? sb_hb_channel_epoch(block, index == 0 ? grouped(group) : ungrouped)
                                                 : block->time.now,
                                    .thread = actor->warp->index * SB_WARP_SIZE + lane,
                                    .agent = agent};
}

static void await_channel(Execution *run, Actor *actor)
{
    unsigned index = below(run, CHANNELS);
    ModelChannel *channel = &run->model.channels[actor->block][index];
    unsigned count = index == 0 ? channel->awaited - MIN(channel->awaited, 1) + below(run, 3) : 1;
    channel->awaited = MAX(channel->awaited, count);
    sb_hb_await_channel(actor->warp, actor->lanes, index == 0 ? grouped(count) : ungrouped);
    SB_EACH_LANE (lane, actor->lanes)
        model_await_channel(&run->model, actor->first_thread + lane, channel, count);
}

static void await_grid(Execution *run, Actor *actor)
{
    if (run->grid_phases[0] != ENDED || below(run, 4) > 0)
        return;
    sb_hb_await_grid(actor->warp, actor->lanes, run->grids[0]);
    SB_EACH_LANE (lane, actor->lanes)
        model_await_grid(&run->model, actor->first_thread + lane, 0);
}

static void fence(Execution *run, Actor *actor)
{
    unsigned directions = 1 + below(run, 3);
    SbOrdering ordering = {below(run, SB_SCOPE_COUNT), directions & 1, .releases = directions & 2};
    sb_hb_fence(actor->warp, actor->lanes, ordering);
    SB_EACH_LANE (lane, actor->lanes)
        model_fence(&run->model, actor->first_thread + lane, ordering.scope, ordering.acquires, ordering.releases);
}

static void proxy_fence(Execution *run, Actor *actor)
{
    SbProxy proxy = 1 + below(run, SB_PROXY_COUNT - 1);
    if (proxy != SB_PROXY_TENSOR_MAP)
        sb_hb_proxy_fence(actor->warp, actor->lanes, proxy);
    SB_EACH_LANE (lane, actor->lanes) {
        if (proxy != SB_PROXY_TENSOR_MAP) {
            model_proxy_fence(&run->model, actor->first_thread + lane, proxy);
        } else {
            sb_hb_acquire_map(actor->warp, lane, 0);
            model_acquire_map(&run->model, actor->first_thread + lane);
        }
    }
}

static void use_flag(Execution *run, Actor *actor)
{
    unsigned flag = below(run, FLAGS), lane = sb_first_lane(actor->lanes), directions = 1 + below(run, 3);
    SbOrdering ordering = {.scope = below(run, SB_SCOPE_COUNT)};
    ordering.acquires = below(run, 2);
    ordering.releases = below(run, 2);
    if (directions & 1) {
        sb_hb_strong_read(actor->warp, lane, (SbFlag){flag, SB_SCOPE_DEVICE}, ordering);
        model_read_flag(&run->model, actor->first_thread + lane, flag, ordering.scope, ordering.acquires);
    }
    if (directions & 2) {
        bool is_update = below(run, 4) > 0;
        sb_hb_strong_write(actor->warp, lane, (SbFlag){flag, SB_SCOPE_DEVICE}, ordering, is_update);
        model_write_flag(&run->model, actor->first_thread + lane, flag, ordering.scope, ordering.releases, is_update);
    }
}

static void sync_all(Execution *run, Actor *actor)
{
    if (below(run, 2)) {
        sb_hb_sync_warp(actor->warp);
        model_sync(&run->model, actor->first_thread, LANES_PER_WARP);
    } else {
        sb_hb_sync_block(actor->warp->block);
        model_sync(&run->model, actor->block * THREADS_PER_BLOCK, THREADS_PER_BLOCK);
    }
}

static void maybe_complete(Execution *run, const Actor *actor)
{
    if (below(run, 3) == 0)
        return;
    sb_hb_complete(actor->barrier);
    actor->model_barrier->completed = actor->model_barrier->arriving;
}

static void arrive(Execution *run, Actor *actor)
{
    SbOrdering ordering = {.scope = below(run, 3) > 0 ? SB_SCOPE_CLUSTER : SB_SCOPE_BLOCK};
    ordering.releases = below(run, 4) > 0;
    ordering.only_finishes = below(run, 8) == 0;
    choose_barrier(run, actor, true);
    bool is_remote = actor->barrier->owner != actor->warp->block;
    bool finishes = ordering.only_finishes || (is_remote && ordering.scope == SB_SCOPE_BLOCK);
    sb_hb_arrive(actor->warp, actor->lanes, actor->barrier, ordering);
    SB_EACH_LANE (lane, actor->lanes)
        model_arrive(&run->model, actor->first_thread + lane, actor->model_barrier, is_remote,
                     !ordering.releases ? ARRIVAL_RELAXED
                     : finishes         ? ARRIVAL_FINISHES
                                        : ARRIVAL_RELEASES);
    maybe_complete(run, actor);
}

static void await_barrier(Execution *run, Actor *actor)
{
    bool is_relaxed = below(run, 4) == 0;
    choose_barrier(run, actor, false);
    sb_hb_wait(actor->warp, actor->lanes, actor->barrier, is_relaxed);
    SB_EACH_LANE (lane, actor->lanes)
        model_wait(&run->model, actor->first_thread + lane, actor->model_barrier, is_relaxed);
    if (below(run, 8) == 0) {
        sb_hb_reset(actor->barrier);
        *actor->model_barrier = (ModelBarrier){0};
    }
}

static void commit_copies(Execution *run, Actor *actor)
{
    sb_hb_commit_copies(actor->warp, actor->lanes);
    SB_EACH_LANE (lane, actor->lanes)
        model_commit_copies(&run->model, actor->first_thread + lane);
}

static void await_copies(Execution *run, Actor *actor)
{
    unsigned pending = below(run, 3);
    sb_hb_await_copies(actor->warp, actor->lanes, pending);
    SB_EACH_LANE (lane, actor->lanes)
        model_await_copies(&run->model, actor->first_thread + lane, pending);
}

static void signal_copies(Execution *run, Actor *actor)
{
    if (below(run, 2)) {
        choose_barrier(run, actor, true);
        sb_hb_signal_channel(actor->warp->block, ungrouped, actor->barrier);
        model_signal(actor->model_barrier, &run->model.channels[actor->block][1].groups[0]);
    } else {
        choose_own_barrier(run, actor, actor->block);
        sb_hb_signal_copies(actor->warp, actor->lanes, actor->barrier);
        SB_EACH_LANE (lane, actor->lanes)
            model_signal(actor->model_barrier, &run->model.threads[actor->first_thread + lane].copies);
    }
    maybe_complete(run, actor);
}

static void compare(Execution *run, unsigned block, unsigned within, unsigned access)
{
    const SbHbWarp *warp = &run->blocks[block]->warps[within / LANES_PER_WARP];
    unsigned thread = block * THREADS_PER_BLOCK + within, lane = within % LANES_PER_WARP,
             other = run->blocks_of[access];
    SbStamp stamp = run->stamps[access];
    const Knowledge *own = &run->model.threads[thread].knowledge;
    bool ordered = model_has(&own->known.through[SB_PROXY_GENERIC], access);
    bool finished = model_has(&own->finished.through[SB_PROXY_GENERIC], access);
    SbMemoryScope scope = other == block ? SB_SCOPE_BLOCK
                          : model_cluster_of(&run->model, other) == model_cluster_of(&run->model, block)
                              ? SB_SCOPE_CLUSTER
                              : SB_SCOPE_DEVICE;
    bool agree = sb_hb_common_scope(warp->block, stamp) == scope &&
                 sb_hb_view_covers(warp, lane, SB_FINISHED, stamp) == finished;
    run->answers->only_finished += finished && !ordered;
    for (int is_private = 0; is_private <= (other == block); is_private++) {
        SbHbQuery query = sb_hb_query(warp, is_private);
        agree &= sb_happens_before(&query, warp->index * SB_WARP_SIZE + lane, stamp) == ordered;
    }
    for (SbProxy proxy = SB_PROXY_GENERIC + 1; proxy < SB_PROXY_COUNT; proxy++) {
        bool crosses =
            model_has(&own->known.through[proxy], access) || model_has(&own->finished.through[proxy], access);
        agree &= sb_hb_crosses_proxy(warp, lane, proxy, stamp) == crosses;
        run->answers->across_proxies[proxy][crosses] += ordered;
    }
    if (!agree)
        g_error("seed %u: the two disagree on access %u, by agent %u of block %u, for thread %u of block %u", run->seed,
                access, (unsigned)stamp.agent, other, within, block);
    if (other / BLOCKS_PER_GRID == block / BLOCKS_PER_GRID)
        run->answers->by_agent[stamp.agent][scope][ordered]++;
    else
        run->answers->across_grids[ordered]++;
}

static void start_block(Execution *run, unsigned block)
{
    unsigned grid = block / BLOCKS_PER_GRID;
    if (run->grid_phases[grid] == WAITING) {
        SbHbGrid *predecessors[GRIDS];
        unsigned count = 0, bits = 0, cluster_size = 1 + below(run, 2);
        for (unsigned other = 0; other < GRIDS; other++)
            if (run->grid_phases[other] == ENDED && below(run, 4) > 0) {
                predecessors[count++] = run->grids[other];
                bits |= 1u << other;
            }
        run->grids[grid] = sb_hb_grid_start(run->relation, cluster_size, predecessors, count);
        model_start_grid(&run->model, grid, cluster_size, bits);
        run->grid_phases[grid] = RESIDENT;
    }
    sb_hb_block_start(run->blocks[block], run->grids[grid], (SbDim){block, 0, 0}, model_cluster_of(&run->model, block));
    run->block_phases[block] = RESIDENT;
}

static void end_grid(Execution *run, unsigned grid)
{
    for (unsigned block = grid * BLOCKS_PER_GRID; block < (grid + 1) * BLOCKS_PER_GRID; block++) {
        if (run->block_phases[block] == RESIDENT)
            sb_hb_block_end(run->blocks[block]);
        run->block_phases[block] = ENDED;
    }
    if (run->grid_phases[grid] == RESIDENT) {
        sb_hb_grid_end(run->grids[grid], NULL);
        run->grid_phases[grid] = ENDED;
    }
}

static void step(Execution *run, unsigned grid)
{
    static void (*const events[])(Execution *, Actor *) = {
        make_access, make_access,   make_access,   fence,        proxy_fence,   use_flag,      use_flag,  sync_all,
        arrive,      await_barrier, commit_copies, await_copies, signal_copies, await_channel, await_grid};
    unsigned block = grid * BLOCKS_PER_GRID + below(run, BLOCKS_PER_GRID), warp = below(run, WARPS_PER_BLOCK);
    if (run->block_phases[block] == WAITING)
        start_block(run, block);
    Actor actor = {block, block * THREADS_PER_BLOCK + warp * LANES_PER_WARP, &run->blocks[block]->warps[warp],
                   .lanes = 1 + below(run, (1 << LANES_PER_WARP) - 1)};
    events[below(run, G_N_ELEMENTS(events))](run, &actor);
    for (unsigned within = 0; within < THREADS_PER_BLOCK; within++)
        for (unsigned access = 0; access < run->model.access_count; access++)
            compare(run, block, within, access);
}

/* The first grid runs alone, and then beside the second. The third starts once it has ended. */
static void execute(Execution *run)
{
    for (unsigned i = 0; i < STEPS; i++) {
        unsigned stage = 3 * i / STEPS;
        if (stage == 2)
            end_grid(run, 0);
        step(run, stage == 0 ? 0 : stage - below(run, 2));
    }
    for (unsigned grid = 0; grid < GRIDS; grid++)
        end_grid(run, grid);
    sb_hb_synchronize(run->relation);
}

static void the_relation_agrees_with_full_vector_clocks(void)
{
    /* They serve every seed, so whatever one execution leaves behind shows in the next. */
    g_autoptr(SbHappensBefore) relation = sb_hb_new();
    SbHbBlock *blocks[BLOCKS];
    for (unsigned i = 0; i < BLOCKS; i++)
        blocks[i] = sb_hb_block_new(WARPS_PER_BLOCK);
    Answers answers = {0};
    for (uint32_t seed = 0; seed < (g_test_thorough() ? 2000 : 30); seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree Execution *run = g_new(Execution, 1);
        *run = (Execution){seed, random, &answers, .relation = relation, .blocks = blocks};
        execute(run);
    }
    for (int answer = 0; answer < 2; answer++) {
        g_assert_true(answers.across_grids[answer] > 0 && answers.only_finished > 0);
        for (SbProxy proxy = SB_PROXY_GENERIC + 1; proxy < SB_PROXY_COUNT; proxy++)
            g_assert_cmpuint(answers.across_proxies[proxy][answer], >, 0);
        for (SbAgent agent = 0; agent <= SB_AGENT_CHANNEL; agent++)
            for (SbMemoryScope scope = 0; scope < SB_SCOPE_COUNT; scope++)
                g_assert_cmpuint(answers.by_agent[agent][scope][answer], >, 0);
    }
    for (unsigned i = 0; i < BLOCKS; i++)
        sb_hb_block_free(blocks[i]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/happens-before/agrees-with-the-model", the_relation_agrees_with_full_vector_clocks);
    return g_test_run();
}
