/* Checks each access against what its cells remember, and updates them. */
#include "sim/race/race.h"

#include "sim/race/detector.h"

static uint16_t site_number(SbRaces *races, const SbAccess *access, SbAccessKind kind)
{
    SbMachine *machine = races->order.machine;
    const SbOp *op = access->op;
    size_t index = op - machine->program->ops;
    uint32_t place = op->in_toolkit ? sb_place_of(access->warp, sb_first_lane(access->lanes), op) : op->place;
    uint16_t *usual = &races->usual_sites[index];
    const SbAccessSite *site = &g_array_index(races->sites, SbAccessSite, *usual);
    if (site->op == op && site->place == place && site->kind == kind)
        return *usual;
    void *key = GSIZE_TO_POINTER(index << 34 | (size_t)place << 2 | kind);
    *usual = GPOINTER_TO_UINT(g_hash_table_lookup(races->site_numbers, key));
    if (*usual)
        return *usual;
    if (races->sites->len > UINT16_MAX) {
        sb_machine_exhaust(machine, "numbers for memory instructions");
        return 1;
    }
    *usual = races->sites->len;
    g_array_append_val(races->sites, ((SbAccessSite){op, place, kind, false}));
    g_hash_table_insert(races->site_numbers, key, GUINT_TO_POINTER(*usual));
    return *usual;
}

static void conflict(const SbRaceCheck *check, SbStamp earlier, SbHistory history)
{
    SbConflict verdict = sb_judge_conflict(check, earlier, history);
    /* A note on the toolkit's own code is of no use to the user. */
    bool is_internal = check->access->op->is_library && sb_stamp_site(check->races, earlier)->op->is_library;
    if (verdict == SB_CONFLICT_RACE || (verdict != SB_CONFLICT_FINE && !is_internal))
        sb_report_conflict(check, earlier, verdict);
}

SB_INLINE void compare(const SbRaceCheck *check, SbHistory history)
{
    const SbStamp *stamps = check->page->stamps[history];
    if (stamps && !sb_is_ordered(check, stamps[check->cell]))
        conflict(check, stamps[check->cell], history);
}

SB_INLINE void remember(const SbRaceCheck *check, SbHistory history, SbStamp stamp)
{
    SbStamp *stamps = check->page->stamps[history];
    if (stamps || (stamps = sb_shadow_add_history(check->races, check->access->region, check->page, history)))
        stamps[check->cell] = stamp;
}

SB_INLINE void forget(const SbRaceCheck *check, SbHistory history)
{
    if (check->page->stamps[history])
        check->page->stamps[history][check->cell] = (SbStamp){0};
}

SB_INLINE unsigned distance(const SbRaceCheck *check, SbStamp a, SbStamp b)
{
    const SbOrder *order = &check->races->order;
    if (!check->is_shared && sb_stamp_block(order, a) != sb_stamp_block(order, b))
        return 3;
    return a.thread / SB_WARP_SIZE != b.thread / SB_WARP_SIZE ? 2 : a.thread != b.thread;
}

SB_INLINE void remember_read(const SbRaceCheck *check, SbHistory pair)
{
    const SbStamp *first = check->page->stamps[pair], *second = check->page->stamps[pair + 1];
    size_t cell = check->cell;
    if (!first || sb_is_ordered(check, first[cell]))
        remember(check, pair, check->stamp);
    else if (!second || sb_is_ordered(check, second[cell]) ||
             distance(check, first[cell], check->stamp) >= distance(check, first[cell], second[cell]))
        remember(check, pair + 1, check->stamp);
}

SB_INLINE void check_read(const SbRaceCheck *check)
{
    compare(check, SB_LAST_WRITE);
    compare(check, SB_UNSEEN_UPDATE);
    remember_read(check, SB_READS);
}

static void check_flag_read(const SbRaceCheck *check)
{
    compare(check, SB_LAST_WRITE);
    remember_read(check, SB_FLAG_READS);
}

SB_INLINE void compare_reads(const SbRaceCheck *check, SbHistory pair, bool then_forget)
{
    for (SbHistory history = pair; history < pair + 2 && check->page->stamps[history]; history++) {
        compare(check, history);
        if (then_forget)
            forget(check, history);
    }
}

SB_INLINE void check_write(const SbRaceCheck *check)
{
    compare(check, SB_LAST_WRITE);
    compare(check, SB_UNSEEN_UPDATE);
    compare_reads(check, SB_READS, true);
    compare_reads(check, SB_FLAG_READS, true);
    forget(check, SB_UNSEEN_UPDATE);
    forget(check, SB_DISPLACED);
    remember(check, SB_LAST_WRITE, check->stamp);
}

static void keep_unseen_update(const SbRaceCheck *check, SbStamp last)
{
    const SbStamp *kept = check->page->stamps[SB_UNSEEN_UPDATE];
    if (!sb_is_ordered(check, last) &&
        (!kept || sb_is_ordered(check, kept[check->cell]) ||
         distance(check, check->stamp, last) >= distance(check, check->stamp, kept[check->cell])))
        remember(check, SB_UNSEEN_UPDATE, last);
}

/* Atomics do not conflict with each other, so one does not stand in for the accesses before it. Only if its result
 * is used has it observed the atomics among them, which then happen before whatever follows it. */
static void check_atomic_write(const SbRaceCheck *check)
{
    compare(check, SB_LAST_WRITE);
    compare(check, SB_DISPLACED);
    compare_reads(check, SB_READS, false);
    compare_reads(check, SB_FLAG_READS, true);
    const SbStamp *writes = check->page->stamps[SB_LAST_WRITE];
    if (writes && writes[check->cell].epoch >= check->floor) {
        const SbMemoryUse *last = &sb_stamp_site(check->races, writes[check->cell])->op->memory;
        if (last->strength != SB_ATOMIC || (!check->is_shared && last->scope < check->access->op->memory.scope))
            remember(check, SB_DISPLACED, writes[check->cell]);
        if (check->access->op->memory.idioms.result_is_used)
            forget(check, SB_UNSEEN_UPDATE);
        else if (last->strength == SB_ATOMIC)
            keep_unseen_update(check, writes[check->cell]);
    }
    remember(check, SB_LAST_WRITE, check->stamp);
}

/* `page_start` is the offset of `check->page`. */
SB_INLINE void check_lane(SbRaceCheck *check, unsigned lane, uint64_t *page_start,
                          void (*check_cell)(const SbRaceCheck *))
{
    const SbAccess *access = check->access;
    uint64_t offset = access->offsets[lane];
    if (!check->page || offset - *page_start >= SB_PAGE_SIZE) {
        SbShadowPage *page = sb_shadow_page(check->races, access->region, offset, access->size);
        if (!page)
            return;
        check->page = page;
        *page_start = offset - offset % SB_PAGE_SIZE;
    }
    unsigned shift = check->page->shift;
    check->lane = lane;
    check->stamp.thread = sb_thread_of(access->warp, lane);
    check->cell = (offset - *page_start) >> shift;
    for (size_t end = check->cell + (access->size >> shift); check->cell < end; check->cell++)
        check_cell(check);
}

/* Whether 32 stamps, one for each lane, are plainly in its past. A false answer only costs the full check. */
SB_HOT static bool are_past(const SbRaceCheck *check, const SbStamp *stamps, SbStamp first_lane)
{
    const int64_t epoch_bits = (int64_t)(SbStamp){.epoch = UINT32_MAX}.bits;
    const uint64_t channel_bits = (SbStamp){.channel = SB_CHANNEL_PENDING}.bits;
    const uint64_t who_bits = ~(SbStamp){.epoch = UINT32_MAX, .site = UINT16_MAX}.bits,
                   next = (SbStamp){.thread = 1}.bits;
    /* Shared memory has only this block's epochs; in global memory, its latest grant is known without a look-up. */
    int64_t floor = check->floor, synced = check->block->synced, now = check->block->now;
    int64_t own = check->is_shared ? floor : now - now % SB_EPOCHS_PER_GRANT;
    uint64_t who = first_lane.bits & who_bits & ~channel_bits;
    int64_t all = 1;
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++, who += next) {
        uint64_t bits = stamps[lane].bits;
        int64_t epoch = (int64_t)bits & epoch_bits;
        all &= (epoch < floor) | ((epoch >= own) & (epoch <= now) &
                                  (((bits & who_bits) == who) | ((epoch < synced) & ((bits & channel_bits) == 0))));
    }
    return all;
}

SB_HOT static void stamp_run(SbStamp *stamps, SbStamp first_lane)
{
    uint64_t bits = first_lane.bits;
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++, bits += (SbStamp){.thread = 1}.bits)
        stamps[lane].bits = bits;
}

/* The usual access, a cell for each lane and no conflict, all at once. False if it is not that. */
static bool check_run(const SbRaceCheck *check)
{
    const SbAccess *access = check->access;
    uint64_t within = access->offsets[0] % SB_PAGE_SIZE;
    if (!access->is_run || within + SB_WARP_SIZE * access->size > SB_PAGE_SIZE)
        return false;
    SbShadowPage *page = sb_shadow_page(check->races, access->region, access->offsets[0], access->size);
    if (!page || access->size != 1u << page->shift)
        return false;
    size_t cell = within >> page->shift;
    SbStamp stamp = check->stamp;
    stamp.thread = sb_thread_of(access->warp, 0);
    SbHistory own = access->kind == SB_ACCESS_READ ? SB_READS : SB_LAST_WRITE;
    for (SbHistory history = 0; history < (own == SB_READS ? SB_READS + 1 : SB_HISTORY); history++)
        if (page->stamps[history] && !are_past(check, page->stamps[history] + cell, stamp))
            return false;
    for (SbHistory history = SB_LAST_WRITE + 1; own == SB_LAST_WRITE && history < SB_HISTORY; history++)
        if (page->stamps[history])
            memset(page->stamps[history] + cell, 0, SB_WARP_SIZE * sizeof(SbStamp));
    if (page->stamps[own] || sb_shadow_add_history(check->races, access->region, page, own))
        stamp_run(page->stamps[own] + cell, stamp);
    return true;
}

/* When lanes that know the same read one place, the first and the last stand for those between. */
static SbLanes telling_readers(const SbRaceCheck *check)
{
    const SbAccess *access = check->access;
    if (access->is_run || access->lanes != SB_ALL_LANES || check->warp->informed)
        return access->lanes;
    SbLanes repeats = 0;
    for (unsigned lane = 1; lane < SB_WARP_SIZE; lane++)
        repeats |= (SbLanes)(access->offsets[lane] == access->offsets[lane - 1]) << lane;
    return ~(repeats & repeats >> 1);
}

static void check_plain(SbRaceCheck check)
{
    const SbAccess *access = check.access;
    uint64_t page_start = 0;
    if (access->kind == SB_ACCESS_READ) {
        SB_EACH_LANE (lane, telling_readers(&check))
            check_lane(&check, lane, &page_start, check_read);
    } else {
        SB_EACH_LANE (lane, access->lanes)
            check_lane(&check, lane, &page_start, check_write);
    }
}

static void check_strong_lane(SbRaceCheck *check, unsigned lane, uint64_t *page_start)
{
    SbRaces *races = check->races;
    const SbAccess *access = check->access;
    const SbMemoryUse *use = &access->op->memory;
    bool writes = access->kind == SB_ACCESS_WRITE || (access->kind == SB_ACCESS_UPDATE && access->wrote >> lane & 1);
    if (access->kind != SB_ACCESS_WRITE && !use->is_reduction)
        sb_order_read_flag(&races->order, access, lane);
    if (use->is_swap)
        check->stamp.site = site_number(races, access, writes ? SB_ACCESS_UPDATE : SB_ACCESS_READ);
    check->stamp.epoch = check->block->now;
    if (use->strength == SB_ATOMIC)
        check_lane(check, lane, page_start, writes ? check_atomic_write : check_flag_read);
    else
        check_lane(check, lane, page_start, writes ? check_write : use->idioms.polls ? check_flag_read : check_read);
    if (!writes)
        return;
    g_array_index(races->sites, SbAccessSite, check->stamp.site).fenced |=
        sb_order_has_fenced(&races->order, access->warp, lane);
    sb_order_write_flag(&races->order, access, lane);
}

static void check_strong(SbRaceCheck check)
{
    const SbAccess *access = check.access;
    uint64_t page_start = 0;
    for (unsigned turn = 0; turn < SB_WARP_SIZE; turn++) {
        unsigned lane = access->kind == SB_ACCESS_UPDATE ? sb_update_lane(access, turn) : turn;
        if (access->lanes >> lane & 1)
            check_strong_lane(&check, lane, &page_start);
    }
    if (!check.is_shared && access->kind != SB_ACCESS_WRITE && access->op->memory.idioms.is_tested)
        sb_block_order(&check.races->order, access->warp->block)->flag_place =
            sb_stamp_site(check.races, check.stamp)->place;
}

static void on_access(void *state, const SbAccess *access)
{
    SbRaces *races = state;
    SbSpace space = access->region->space;
    if (space != SB_SPACE_GLOBAL && space != SB_SPACE_SHARED)
        return;
    const SbBlockOrder *block = sb_block_order(&races->order, access->warp->block);
    SbRaceCheck check = {
        .races = races,
        .access = access,
        .warp = sb_warp_order(&races->order, access->warp),
        .block = block,
        .floor = space == SB_SPACE_SHARED ? block->first : races->order.launch_first,
        .is_shared = space == SB_SPACE_SHARED,
        .stamp = {.epoch = block->now, .site = site_number(races, access, access->kind)},
    };
    if (access->kind == SB_ACCESS_ASYNC) {
        check.stamp.channel = access->mbarrier ? sb_channel_of(access->mbarrier) : SB_CHANNEL_PENDING;
        sb_copies_start(races, access);
    }
    if (access->op->memory.strength != SB_PLAIN)
        check_strong(check);
    else if (!check_run(&check))
        check_plain(check);
}

static void on_sync(void *state, const SbSync *sync)
{
    SbRaces *races = state;
    sb_copies_sync(races, sync);
    sb_order_sync(&races->order, sync);
}

static void on_launch(void *state)
{
    SbRaces *races = state;
    SbMachine *machine = races->order.machine;
    sb_order_launch(&races->order);
    g_array_set_size(races->sites, 1);
    g_hash_table_remove_all(races->site_numbers);
    g_hash_table_remove_all(races->reported);
    races->usual_sites = SB_NEW(machine->launch_pool, uint16_t, machine->program->op_count);
}

static void on_block_start(void *state, SbBlock *block)
{
    sb_order_block_start(&((SbRaces *)state)->order, block);
}

static void on_block_end(void *state, SbBlock *block)
{
    sb_copies_forget(state, block);
    sb_order_block_end(&((SbRaces *)state)->order, block);
}

static void free_races(void *state)
{
    SbRaces *races = state;
    sb_order_clear(&races->order);
    g_array_unref(races->sites);
    g_hash_table_unref(races->site_numbers);
    g_hash_table_unref(races->reported);
    g_free(races);
}

SbObserver sb_race_detector(SbMachine *machine, size_t slot)
{
    static const SbHooks hooks = {.on_launch = on_launch,
                                  .on_block_start = on_block_start,
                                  .on_block_end = on_block_end,
                                  .on_access = on_access,
                                  .on_sync = on_sync};
    SbRaces *races = sb_pool_own(machine->pool, g_new0(SbRaces, 1), free_races);
    sb_order_init(&races->order, machine, slot);
    races->sites = g_array_new(false, true, sizeof(SbAccessSite));
    races->site_numbers = g_hash_table_new(NULL, NULL);
    races->reported = g_hash_table_new(NULL, NULL);
    return (SbObserver){&hooks, races};
}
