#include "program/monitor/checks/races.h"

#include <stdlib.h>

#include "program/injected/replay/outputs.h"
#include "program/injected/scratch.h"
#include "program/monitor/checks/run.h"

enum {
    SHADOW_RUNS = 2,              /* the first has no delays */
    MOST_SHADOW_SIZE = 256 << 20, /* of global memory, and again of shared memory */
    SHADOW_PAGE_SIZE = (1 << SB_SHADOW_PAGE_BITS) / 4 * sizeof(SbShadowWord),
    DELAY_NANOSECONDS = 10000000,
};

typedef SB_LIST(uint64_t) Pages;

/* Those that the launch writes; if they are too many, some from all over. The caller frees them. */
static Pages choose_pages(SbRaceSearch *search, uint64_t most)
{
    Pages pages = {0};
    SB_EACH (bytes, &search->checked->footprint.written)
        for (uint64_t page = bytes->start >> SB_SHADOW_PAGE_BITS; page << SB_SHADOW_PAGE_BITS < bytes->end; page++)
            if (pages.count == 0 || pages.items[pages.count - 1] != page)
                *SB_PUSH(&pages) = page;
    if (pages.count <= most)
        return pages;
    for (uint64_t i = 0; i < most; i++)
        pages.items[i] = pages.items[i * (pages.count - 1) / (most - 1)];
    pages.count = most;
    search->limit = "only a sample of what it writes was checked for races within it";
    return pages;
}

bool sb_race_search_begin(SbRaceSearch *search, const SbCheckedLaunch *checked)
{
    enum { SHARE_OF_ROOM = 16, FEWEST = 2 };
    SbContext *context = checked->launch->context;
    const uint32_t *grid = checked->launch->shape.grid;
    *search = (SbRaceSearch){.checked = checked};
    uint64_t room = SB_MIN(sb_scratch_room(context) / SHARE_OF_ROOM, MOST_SHADOW_SIZE);
    uint64_t shared_size = sb_shared_words(checked) * sizeof(SbShadowWord),
             blocks = (uint64_t)grid[0] * grid[1] * grid[2];
    uint64_t shadowed = SB_MIN(SB_MIN(blocks, SB_MOST_SHADOWED_BLOCKS), SB_MAX(room / (shared_size + 1), FEWEST));
    if (shadowed < blocks)
        search->limit = "only its first and last blocks were checked for races among a block's threads";
    Pages pages = choose_pages(search, SB_MAX(room / SHADOW_PAGE_SIZE, FEWEST));

    SbRunControl *control = &search->control;
    search->shadows_size = shadowed * (sizeof(SbBlockClocks) + shared_size) + pages.count * SHADOW_PAGE_SIZE;
    control->clocks = sb_scratch_take(context, search->shadows_size + pages.count * sizeof *pages.items);
    control->shared_shadow = control->clocks + shadowed * sizeof(SbBlockClocks);
    control->global_shadow = control->shared_shadow + shadowed * shared_size;
    control->shadowed_pages = control->clocks + search->shadows_size;
    control->shadowed_page_count = pages.count;
    control->shadowed_block_count = shadowed;
    control->delays_end = DELAY_NANOSECONDS;
    bool is_ready = control->clocks && (pages.count == 0 || sb_upload(context, control->shadowed_pages, pages.items,
                                                                      pages.count * sizeof *pages.items));
    free(pages.items);
    return is_ready;
}

static uint32_t flags_of(const SbRacingPair *pair)
{
    return pair->key >> 32;
}

static uint16_t instruction_of(const SbRacingPair *pair, int side)
{
    return pair->key >> (side ? 0 : 16);
}

bool sb_race_search_wants_run(const SbRaceSearch *search, size_t index)
{
    return index < SHADOW_RUNS || search->control.delayed[0];
}

static void delay_at(SbRunControl *control, uint16_t instruction)
{
    size_t i = 0;
    while (i < SB_MOST_DELAYED_SITES && control->delayed[i] && control->delayed[i] != instruction)
        i++;
    if (i < SB_MOST_DELAYED_SITES)
        control->delayed[i] = instruction;
}

static void add_pair(SbRaceSearch *search, const SbRacingPair *pair)
{
    for (size_t i = 0; i < search->pair_count; i++)
        if (search->pairs[i].key == pair->key)
            return;
    if (search->pair_count < SB_MOST_RACING_PAIRS)
        search->pairs[search->pair_count++] = *pair;
    for (int side = 0; side < 2 && !(flags_of(pair) & SB_PAIR_SAME_VALUE); side++)
        delay_at(&search->control, instruction_of(pair, side));
}

CUresult sb_race_search_run(SbRaceSearch *search, size_t index)
{
    const SbContext *context = search->checked->launch->context;
    SbRunControl control = search->control;
    control.seed = index;
    control.tasks = (index < SHADOW_RUNS ? SB_TASK_RACES : 0) | (index > 0 ? SB_TASK_DELAY : 0);
    if (index < SHADOW_RUNS) {
        memset(control.delayed, 0, sizeof control.delayed);
        SB_MUST(cuMemsetD8Async, control.clocks, 0, search->shadows_size, context->stream);
    }
    SbRunOutcome outcome;
    CUresult result = search->was_cut_short ? CUDA_SUCCESS : sb_run_replay(search->checked, control, &outcome);
    if (search->was_cut_short || result != CUDA_SUCCESS)
        return result;
    search->was_cut_short = outcome.is_overdue;
    for (const SbRacingPair *pair = outcome.pairs; pair < outcome.pairs + SB_MOST_RACING_PAIRS; pair++)
        if (pair->key)
            add_pair(search, pair);
    return result;
}

/* In global memory and with no fence in the code, a pair is a race as it stands. But within a block, library code often
 * reads what it then discards, and the compiler drops a __syncwarp() where lanes cannot part. */
static SbPairStanding standing_of(const SbRaceSearch *search, const SbRacingPair *pair)
{
    enum { BOTH_WRITE = SB_PAIR_FIRST_WRITES | SB_PAIR_SECOND_WRITES };
    uint32_t flags = flags_of(pair), traits = search->checked->kernel->instructions.traits;
    if (flags & SB_PAIR_SAME_VALUE)
        return SB_PAIR_STORES_SAME_VALUE;
    bool is_apart = !(flags & SB_PAIR_IN_ONE_WARP) || instruction_of(pair, 0) == instruction_of(pair, 1);
    bool is_plain = !(flags & (SB_PAIR_SHARED | SB_PAIR_HAS_STRONG)) && !(traits & SB_IS_FENCE);
    if (is_plain && (flags & SB_PAIR_ACROSS_BLOCKS || ((flags & BOTH_WRITE) == BOTH_WRITE && is_apart)))
        return SB_PAIR_IS_UNORDERED;
    bool may_vary_legally = traits & (SB_IS_POLL | SB_IS_ORDERED_UPDATE);
    return sb_runs_varied(&search->checked->runs) && !may_vary_legally ? SB_PAIR_IS_CONFIRMED : SB_PAIR_IS_UNCONFIRMED;
}

bool sb_race_search_has_defect(const SbRaceSearch *search)
{
    for (size_t i = 0; i < search->pair_count; i++)
        if (standing_of(search, &search->pairs[i]) <= SB_PAIR_IS_CONFIRMED)
            return true;
    return false;
}

void sb_race_search_tell(const SbRaceSearch *search)
{
    const SbCheckedLaunch *checked = search->checked;
    sb_tell_seen(checked->kernel->id, sb_request_stack(&checked->request),
                 (SbObservation){SB_SEEN_RACE_CHECK, .count = 1}, search->limit);
    for (const SbRacingPair *pair = search->pairs; pair < search->pairs + search->pair_count; pair++) {
        uint32_t flags = flags_of(pair);
        SbObservation seen = {SB_SEEN_RACING_PAIR, .address = pair->address,
                              .pair = {standing_of(search, pair),
                                       flags & SB_PAIR_SHARED,
                                       flags & SB_PAIR_ACROSS_BLOCKS,
                                       checked->kernel->instructions.traits & SB_IS_FENCE,
                                       {flags & SB_PAIR_FIRST_WRITES, flags & SB_PAIR_SECOND_WRITES},
                                       {instruction_of(pair, 0), instruction_of(pair, 1)},
                                       {pair->blocks[0], pair->blocks[1]},
                                       {pair->threads[0], pair->threads[1]}}};
        sb_tell_seen(checked->kernel->id, sb_request_stack(&checked->request), seen, NULL);
    }
}
