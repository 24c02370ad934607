#include "sim/race/history.h"

#include "sim/race/lifetime.h"
#include "sim/race/missing_fence.h"
#include "sim/race/proxies.h"
#include "sim/race/racing_reads.h"
#include "sim/race/report.h"
#include "sim/race/sites.h"

static void on_conflict(const SbRaceCheck *check, SbStamp earlier, SbHistory history)
{
    SbConflict conflict = sb_classify_conflict(check, earlier, history);
    /* A note on the toolkit's own code is of no use to the user. */
    bool is_internal = check->access->op->is_library && sb_stamp_site(check->races, earlier)->op->is_library;
    if (conflict == SB_CONFLICT_RACE || (conflict != SB_CONFLICT_FINE && !is_internal))
        sb_report_conflict(check, earlier, conflict);
}

SB_INLINE void compare(const SbRaceCheck *check, SbHistory history)
{
    const SbStamp *stamps = check->page->stamps[history];
    if (stamps && !sb_is_ordered(check, stamps[check->cell]))
        on_conflict(check, stamps[check->cell], history);
}

SB_INLINE void remember(const SbRaceCheck *check, SbHistory history, SbStamp stamp)
{
    SbStamp *stamps = check->page->stamps[history];
    if (stamps || (stamps = sb_shadow_add_history(check->access->region, check->page, history)))
        stamps[check->cell] = stamp;
}

SB_INLINE void forget(const SbRaceCheck *check, SbHistory history)
{
    if (check->page->stamps[history])
        check->page->stamps[history][check->cell] = (SbStamp){0};
}

SB_INLINE unsigned distance(const SbRaceCheck *check, SbStamp a, SbStamp b)
{
    bool may_differ = !check->query.is_private || a.agent == SB_AGENT_CHANNEL || b.agent == SB_AGENT_CHANNEL;
    if (may_differ && sb_hb_owner(check->query.relation, a) != sb_hb_owner(check->query.relation, b))
        return 3;
    return a.thread / SB_WARP_SIZE != b.thread / SB_WARP_SIZE ? 2 : a.thread != b.thread;
}

/* Whether whoever follows the access that is being checked follows the stamp's too. */
SB_INLINE bool is_superseded(const SbRaceCheck *check, SbStamp stamp)
{
    return sb_is_ordered(check, stamp) || (sb_in_same_channel(check, stamp) && stamp.epoch <= check->stamp.epoch);
}

SB_INLINE void remember_read(const SbRaceCheck *check, SbHistory pair)
{
    const SbStamp *first = check->page->stamps[pair], *second = check->page->stamps[pair + 1];
    size_t cell = check->cell;
    if (!first || is_superseded(check, first[cell]))
        remember(check, pair, check->stamp);
    else if (!second || is_superseded(check, second[cell]) ||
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
    if (writes && writes[check->cell].epoch >= check->query.floor) {
        const SbMemoryUse *last = &sb_stamp_site(check->races, writes[check->cell])->op->memory;
        if (last->strength != SB_ATOMIC || (!check->query.is_private && last->scope < check->access->op->memory.scope))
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
        SbShadowPage *page = sb_shadow_page(access->region, check->races->slot, offset, access->size);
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

/* Whether each half of 32 stamps is below its limit. */
SB_INLINE bool are_below(const void *stamps, const uint32_t *limits)
{
    typedef uint32_t Halves __attribute__((vector_size(32), aligned(8), may_alias));
    typedef uint64_t Words __attribute__((vector_size(32)));
    const Halves bounds = {limits[0], limits[1], limits[0], limits[1], limits[0], limits[1], limits[0], limits[1]};
    Words beyond = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < SB_WARP_SIZE * sizeof(SbStamp) / sizeof(Halves); i++)
        beyond |= (Words)(((const Halves *)stamps)[i] >= bounds);
    return !(beyond[0] | beyond[1] | beyond[2] | beyond[3]);
}

/* Whether 32 stamps, one for each lane, are plainly in its past. A false answer only costs the full check. */
SB_INLINE bool are_past(const SbRaceCheck *check, const SbStamp *stamps, SbStamp first_lane)
{
    enum { HALVES = 2 * SB_WARP_SIZE };
    typedef uint32_t Half __attribute__((may_alias));
    /* Both halves of a stamp in turn. The agent is in the top bits of the second. */
    const Half *halves = (const Half *)stamps;
    const uint32_t agent_bits = (SbStamp){.agent = SB_AGENT_COPY | SB_AGENT_CHANNEL}.bits >> 32;
    const uint32_t who_bits = (SbStamp){.thread = SB_MOST_THREADS - 1}.bits >> 32 | agent_bits,
                   next = (SbStamp){.thread = 1}.bits >> 32;
    /* Shared memory has only this block's epochs; in global memory, its latest grant is known without a look-up. */
    uint32_t floor = check->query.floor, synced = check->query.block->synced, now = check->query.block->time.now;
    uint32_t own = check->query.is_private ? floor : now - now % SB_EPOCHS_PER_GRANT;
    /* Mostly all are older than the launch, or than the latest barrier. */
    uint32_t limits[] = {check->query.is_private ? synced : floor, (SbStamp){.agent = SB_AGENT_COPY}.bits >> 32};
    if (are_below(halves, limits))
        return true;
    uint32_t who = first_lane.bits >> 32 & who_bits & ~agent_bits, all = 1;
#pragma GCC unroll 4
    for (size_t i = 0; i < HALVES; i += 2, who += next) {
        uint32_t epoch = halves[i], rest = halves[i + 1];
        all &= (epoch < floor) | ((epoch - own <= now - own) &
                                  (((rest & who_bits) == who) | ((epoch < synced) & ((rest & agent_bits) == 0))));
    }
    return all;
}

SB_INLINE void stamp_run(SbStamp *stamps, SbStamp first_lane)
{
    uint64_t bits = first_lane.bits;
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++, bits += (SbStamp){.thread = 1}.bits)
        stamps[lane].bits = bits;
}

/* The usual access, a cell for each lane and no conflict, all at once. False if it is not that. */
SB_INLINE bool check_run(const SbRaceCheck *check)
{
    static const SbStamp nothing[SB_WARP_SIZE];
    const SbAccess *access = check->access;
    uint64_t within = access->offsets[0] % SB_PAGE_SIZE;
    if (!access->is_run || within + SB_WARP_SIZE * access->size > SB_PAGE_SIZE)
        return false;
    SbShadowPage *page = sb_shadow_page(access->region, check->races->slot, access->offsets[0], access->size);
    if (!page || access->size != 1u << page->shift)
        return false;
    size_t cell = within >> page->shift;
    SbStamp stamp = {.bits = check->stamp.bits | sb_thread_of(access->warp, 0) * (SbStamp){.thread = 1}.bits};
    SbHistory own = access->kind == SB_ACCESS_READ ? SB_READS : SB_LAST_WRITE;
    for (SbHistory history = 0; history < (own == SB_READS ? SB_READS + 1 : SB_HISTORY); history++)
        if (page->stamps[history] && !are_past(check, page->stamps[history] + cell, stamp))
            return false;
    for (SbHistory history = SB_LAST_WRITE + 1; own == SB_LAST_WRITE && history < SB_HISTORY; history++)
        if (page->stamps[history])
            sb_row_copy(page->stamps[history] + cell, nothing, true);
    if (page->stamps[own] || sb_shadow_add_history(access->region, page, own))
        stamp_run(page->stamps[own] + cell, stamp);
    return true;
}

/* When lanes that know the same read one place, the first and the last stand for those between. */
static SbLanes distinct_readers(const SbRaceCheck *check)
{
    const SbAccess *access = check->access;
    if (access->is_run || access->lanes != SB_ALL_LANES || check->query.warp->has_view)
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
        SB_EACH_LANE (lane, distinct_readers(&check))
            check_lane(&check, lane, &page_start, check_read);
    } else {
        SB_EACH_LANE (lane, access->lanes)
            check_lane(&check, lane, &page_start, check_write);
    }
}

static void check_proxies(SbRaceCheck check)
{
    uint64_t page_start = 0;
    SB_EACH_LANE (lane, check.access->lanes)
        check_lane(&check, lane, &page_start, sb_check_proxy);
}

/* PTX ISA, "Memory Operations on Vector Data Types": each element is an access of its own, and so may be a flag. Words
 * are taken one by one, since a flag may be written and read at different widths. */
static uint32_t flag_size(const SbAccess *access)
{
    return MIN(access->op->memory.element_size, sizeof(uint32_t));
}

/* Signals cost a clock for each location, so a scatter of updates is not taken for flags. */
static bool may_set_flag(const SbAccess *access)
{
    bool is_scatter = false;
    SB_EACH_LANE (lane, access->lanes)
        is_scatter |= access->offsets[lane] != access->offsets[sb_first_lane(access->lanes)];
    return !is_scatter || access->kind == SB_ACCESS_WRITE || access->op->memory.sets_bits ||
           access->op->memory.idioms.learns_of_others;
}

static void check_staleness(SbRaceCheck *check, unsigned lane, uint64_t *page_start, bool writes)
{
    const SbAccess *access = check->access;
    SbBlockRaces *block = sb_block_races(check);
    if (access->kind != SB_ACCESS_WRITE)
        check_lane(check, lane, page_start, sb_check_fetch);
    if (access->kind != SB_ACCESS_WRITE && access->op->memory.idioms.learns_of_others) {
        sb_hb_signal_read(access->warp->shadows[check->races->slot], lane, sb_flag_at(check, lane, 0));
        block->last_signal = sb_stamp_site(check->races, check->stamp)->place;
        block->last_flag_address = sb_flag_at(check, lane, 0).address;
    }
    if (writes)
        check_lane(check, lane, page_start, sb_check_overtaken_fetches);
}

static void check_strong_lane(SbRaceCheck *check, unsigned lane, uint64_t *page_start, bool signals)
{
    SbRaces *races = check->races;
    const SbAccess *access = check->access;
    const SbMemoryUse *use = &access->op->memory;
    bool writes = access->kind == SB_ACCESS_WRITE || (access->kind == SB_ACCESS_UPDATE && access->wrote >> lane & 1);
    SbHbWarp *warp = access->warp->shadows[races->slot];
    SbOrdering ordering = {use->scope, .acquires = use->acquires, .releases = use->releases};
    /* PTX ISA, "Reductions do not form Acquire Patterns". */
    for (uint32_t within = 0; access->kind != SB_ACCESS_WRITE && !use->is_reduction && within < access->size;
         within += flag_size(access))
        sb_hb_strong_read(warp, lane, sb_flag_at(check, lane, within), ordering);
    if (use->is_swap)
        check->stamp.site = sb_site_number(races, access, writes ? SB_ACCESS_UPDATE : SB_ACCESS_READ);
    if (check->stamp.agent == SB_AGENT_THREAD)
        check->stamp.epoch = warp->block->time.now;
    if (sb_grid_races(check)->may_lack_fences)
        check_staleness(check, lane, page_start, writes);
    if (use->strength == SB_ATOMIC)
        check_lane(check, lane, page_start, writes ? check_atomic_write : check_flag_read);
    else
        check_lane(check, lane, page_start, writes ? check_write : use->idioms.waits ? check_flag_read : check_read);
    if (!writes)
        return;
    SbAccessSite *site = sb_stamp_site(races, check->stamp);
    bool releases = use->releases || sb_hb_has_fenced(warp, lane);
    site->fenced |= releases;
    if (releases && !access->region->block) {
        sb_block_races(check)->last_release = site->place;
        sb_block_races(check)->releaser = check->stamp.thread;
    }
    for (uint32_t within = 0; within < access->size; within += flag_size(access)) {
        sb_hb_strong_write(warp, lane, sb_flag_at(check, lane, within), ordering, access->kind == SB_ACCESS_UPDATE);
        if (signals)
            sb_hb_signal_write(warp, lane, sb_flag_at(check, lane, within));
    }
}

static void check_strong(SbRaceCheck check)
{
    const SbAccess *access = check.access;
    uint64_t page_start = 0;
    bool signals = sb_grid_races(&check)->may_lack_fences && may_set_flag(access);
    for (unsigned turn = 0; turn < SB_WARP_SIZE; turn++) {
        unsigned lane = access->kind == SB_ACCESS_UPDATE ? sb_update_lane(access, turn) : turn;
        if (access->lanes >> lane & 1)
            check_strong_lane(&check, lane, &page_start, signals);
    }
    if (!access->region->block && access->kind != SB_ACCESS_WRITE && access->op->memory.idioms.is_tested) {
        sb_block_races(&check)->last_flag = sb_stamp_site(check.races, check.stamp)->place;
        sb_block_races(&check)->flag_read = check.stamp;
    }
}

/* Field by field, and the stamp as one word: to copy a struct that has just been made stalls the processor. */
SB_INLINE void start_check(SbRaceCheck *check, SbRaces *races, const SbAccess *access)
{
    SbHbWarp *warp = access->warp->shadows[races->slot];
    uint64_t epoch = access->channel.kind ? sb_hb_channel_epoch(warp->block, access->channel) : warp->block->time.now;
    check->stamp.bits = epoch | sb_site_number(races, access, access->kind) * (SbStamp){.site = 1}.bits |
                        sb_agent_of(access) * (SbStamp){.agent = 1}.bits;
    check->races = races;
    check->access = access;
    check->query = sb_hb_query(warp, access->region->block);
    check->page = NULL;
    check->lane = check->cell = check->span_start = 0;
    if (access->region->space == SB_SPACE_SHARED && (access->channel.kind || !check->query.is_private))
        sb_note_visit(check);
}

SB_HOT void sb_check_access(SbRaces *races, const SbAccess *access)
{
    SbHbWarp *warp = access->warp->shadows[races->slot];
    SbAccess rest;
    if (races->racing_reads && races->racing_reads->taint.state) {
        rest = *access;
        sb_divert_racing_reads(races->racing_reads, &rest, warp->block->time);
        access = &rest;
        if (!rest.lanes)
            return;
    }
    SbRaceCheck check;
    start_check(&check, races, access);
    if (access->proxy != SB_PROXY_GENERIC)
        check_proxies(check);
    if (access->op->memory.strength != SB_PLAIN)
        check_strong(check);
    else if (!check_run(&check))
        check_plain(check);
}

bool sb_check_tile_load(SbRaces *races, const SbAccess *rows)
{
    /* A replay tells racing reads apart by their pieces. */
    if (races->racing_reads && races->racing_reads->taint.state)
        return false;
    SbRaceCheck check;
    start_check(&check, races, rows);
    SbStamp cleared = {0};
    SB_EACH_LANE (lane, rows->lanes) {
        uint64_t offset = rows->offsets[lane];
        const SbShadowPage *page = check.page = sb_shadow_page(rows->region, races->slot, offset, rows->size);
        if (!page || page->stamps[SB_UNSEEN_UPDATE])
            return false;
        check.stamp.thread = sb_thread_of(rows->warp, lane);
        check.cell = offset % SB_PAGE_SIZE >> page->shift;
        for (size_t end = check.cell + (rows->size >> page->shift); check.cell < end; check.cell++) {
            SbStamp write = page->stamps[SB_LAST_WRITE] ? page->stamps[SB_LAST_WRITE][check.cell] : cleared;
            if (write.bits != cleared.bits && !sb_happens_before_warp(&check.query, write))
                return false;
            cleared = write;
            remember_read(&check, SB_READS);
        }
    }
    return true;
}

/* The cells of a span mostly have one history, so a cell that has that of the one before gets the same treatment. */
typedef struct {
    bool is_set;
    uint64_t before[SB_HISTORY], after[SB_HISTORY];
} LastCell;

SB_INLINE bool read_history(const SbRaceCheck *check, SbHistory parts, uint64_t *history)
{
    uint64_t changes = 0;
#pragma GCC unroll 7
    for (SbHistory part = 0; part < parts; part++) {
        uint64_t bits = check->page->stamps[part] ? check->page->stamps[part][check->cell].bits : 0;
        changes |= bits ^ history[part];
        history[part] = bits;
    }
    return changes;
}

/* `parts` are the first few of the history: those that the access can look at. */
SB_INLINE void check_span_cell(const SbRaceCheck *check, SbHistory parts, LastCell *last)
{
    if (!read_history(check, parts, last->before) && last->is_set) {
#pragma GCC unroll 7
        for (SbHistory part = 0; part < parts; part++)
            if (last->after[part] != last->before[part])
                remember(check, part, (SbStamp){.bits = last->after[part]});
        return;
    }
    SbAccessKind kind = check->access->kind;
    if (check->access->proxy != SB_PROXY_GENERIC)
        sb_check_proxy(check);
    (kind == SB_ACCESS_READ ? check_read : kind == SB_ACCESS_UPDATE ? check_atomic_write : check_write)(check);
    read_history(check, parts, last->after);
    last->is_set = true;
}

static void check_span(SbRaceCheck *check, SbAccess *access, SbSpan span, LastCell *last)
{
    uint32_t granule = 1u << __builtin_ctzll(span.offset | span.size);
    check->span_start = span.offset;
    for (uint64_t offset = span.offset, end = offset + span.size, next; offset < end; offset = next) {
        next = MIN(end, offset - offset % SB_PAGE_SIZE + SB_PAGE_SIZE);
        check->page = sb_shadow_page(span.region, check->races->slot, offset, granule);
        if (!check->page)
            return;
        access->offsets[check->lane] = offset;
        check->cell = offset % SB_PAGE_SIZE >> check->page->shift;
        for (size_t stop = check->cell + ((next - offset) >> check->page->shift); check->cell < stop; check->cell++)
            if (access->kind == SB_ACCESS_READ)
                check_span_cell(check, SB_FLAG_READS, last);
            else
                check_span_cell(check, SB_HISTORY, last);
    }
}

void sb_check_spans(SbRaces *races, const SbSpanAccess *spans)
{
    SbAccess access = {spans->warp,
                       spans->op,
                       .kind = spans->kind,
                       .lanes = sb_lane_bit(spans->lane),
                       .size = 1,
                       .keeps_values = spans->keeps_values,
                       .proxy = spans->proxy,
                       .channel = spans->channel};
    SbRaceCheck check = {0};
    LastCell last = {0};
    for (const SbSpan *span = spans->spans; span < spans->spans + spans->count; span++) {
        if (span->size == 0 || !sb_is_race_checked(span->region))
            continue;
        if (span->region != access.region) {
            access.region = span->region;
            start_check(&check, races, &access);
            check.lane = spans->lane;
            check.stamp.thread = sb_thread_of(spans->warp, spans->lane);
            last.is_set = false;
        }
        check_span(&check, &access, *span, &last);
    }
}
