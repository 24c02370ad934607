/* Has the callbacks mark the bytes that the program's own run touches, and reads them back as ranges. */
#include <stdlib.h>

#include "program/injected/program/allocations.h"
#include "program/injected/scratch.h"
#include "program/monitor/calls/streams.h"
#include "program/monitor/checks/overlap.h"
#include "program/monitor/checks/run.h"

enum {
    FEWEST_SLOTS = 32,
    MOST_SLOTS = 1 << 15,
    MOST_EDGES = 1 << 20,
    MOST_PAGES_WITH_PLACES = 1024,
    BITMAP_SIZE = SB_BITMAP_WORDS * sizeof(uint32_t),
    PLACES_SIZE = SB_PAGE_GRANULES * sizeof(SbGranulePlaces),
};

/* A context's table. Collecting a footprint leaves its bitmaps zero, so it is kept while its scratch memory is. */
typedef struct {
    SbRunControl table;
    uint64_t reset_count, allocations_version;
    bool is_clean;
    CUdeviceptr control;
    CUfunction collect;
    SbPinned collected;
    double started;
} Table;

typedef struct {
    SbRunOutcome outcome;
    SbCollectedPage pages[MOST_SLOTS];
    uint32_t edges[MOST_EDGES];
} Collected;

static Table *table_of(const SbContext *context)
{
    static SbMap tables;
    return sb_map_get(&tables, &context, sizeof context, sizeof(Table));
}

/* Enough for a launch that reads and writes all there is, unless that would crowd the program. */
static uint32_t choose_slot_count(const SbContext *context)
{
    enum { SLOTS_PER_PAGE = 4, SHARE_OF_ROOM = 8 };
    uint64_t pages = 0, room = sb_scratch_room(context) / SHARE_OF_ROOM, count = FEWEST_SLOTS;
    SB_EACH (range, sb_allocations())
        pages += ((range->end - range->start) >> SB_PAGE_BITS) + 1;
    while (count < MOST_SLOTS && count < SLOTS_PER_PAGE * pages && 2 * count * BITMAP_SIZE <= room)
        count *= 2;
    return count;
}

static bool make_table(SbContext *context, Table *own, bool may_reset)
{
    bool is_intact = own->is_clean && own->reset_count == context->scratch.reset_count;
    if (is_intact && own->allocations_version == sb_allocations_version())
        return true;
    uint64_t count = choose_slot_count(context);
    own->allocations_version = sb_allocations_version();
    if (is_intact && count <= own->table.slot_mask + 1)
        return true;
    if (may_reset)
        sb_scratch_reset(context);
    own->reset_count = context->scratch.reset_count;
    own->table = (SbRunControl){.slot_mask = count - 1,
                                .bitmaps = sb_scratch_zeros(context, count * BITMAP_SIZE),
                                .keys = sb_scratch_take(context, count * sizeof(uint64_t)),
                                .changed = sb_scratch_zeros(context, count * sizeof(uint32_t)),
                                .used = sb_scratch_take(context, count * sizeof(uint32_t))};
    own->is_clean = own->table.bitmaps && own->table.keys && own->table.changed && own->table.used;
    return own->is_clean;
}

static bool load_collector(Table *own)
{
    CUmodule module;
    return sb_pinned_fit(&own->collected, sizeof(Collected)) &&
           (own->collect || (SB_MUST(cuModuleLoadData, &module, sb_collect_ptx) &&
                             SB_MUST(cuModuleGetFunction, &own->collect, module, "sb_collect_footprint")));
}

const char *sb_footprint_begin(SbCheckedLaunch *checked)
{
    SbContext *context = checked->launch->context;
    Table *own = table_of(context);
    if (!make_table(context, own, checked->no_replay))
        return "the device had too little free memory to note what it touches";
    uint64_t slot_count = own->table.slot_mask + 1;
    if (checked->kernel->instructions.has_lines && !own->table.places)
        own->table.places = sb_scratch_zeros(context, slot_count * PLACES_SIZE);
    SbRunControl control = own->table;
    control.tasks = SB_TASK_FOOTPRINT | (sb_has_several_streams() ? SB_TASK_COMPARE : 0) |
                    (checked->kernel->instructions.has_lines && control.places ? SB_TASK_PLACES : 0) |
                    (sb_overlap_prepare(checked) ? SB_TASK_OVERLAP : 0);
    checked->footprint.table = control;
    own->is_clean = false;
    bool is_ready = load_collector(own) &&
                    SB_MUST(cuMemsetD8Async, control.keys, 0, slot_count * sizeof(uint64_t), context->stream) &&
                    (own->control = sb_run_begin(checked, SB_PATCH_FOOTPRINT, control)) &&
                    sb_overlap_begin(checked, own->control);
    own->started = sb_monotonic_seconds();
    return is_ready ? NULL : "its code could not be patched";
}

/* By kind, and then by address. */
static int page_order(const void *left, const void *right)
{
    uint64_t a = ((const SbCollectedPage *)left)->key, b = ((const SbCollectedPage *)right)->key;
    a = a >> SB_TOUCH_BITS | a << (64 - SB_TOUCH_BITS);
    b = b >> SB_TOUCH_BITS | b << (64 - SB_TOUCH_BITS);
    return (a > b) - (a < b);
}

static void add_touch(SbTouches *touches, SbMonitoredTouch touch)
{
    SbMonitoredTouch *last = touches->count ? &touches->items[touches->count - 1] : NULL;
    size_t kind = offsetof(SbMonitoredTouch, instructions);
    if (last && last->end == touch.start &&
        memcmp((char *)last + kind, (char *)&touch + kind, sizeof touch - kind) == 0)
        last->end = touch.end;
    else
        *SB_PUSH(touches) = touch;
}

static void add_with_places(SbTouches *touches, SbMonitoredTouch touch, const SbGranulePlaces *places)
{
    for (uint64_t end = touch.end; touch.start < end; touch.start = touch.end) {
        SbGranulePlaces place = places[(touch.start >> SB_GRANULE_BITS) % SB_PAGE_GRANULES];
        touch.end = SB_MIN(end, ((touch.start >> SB_GRANULE_BITS) + 1) << SB_GRANULE_BITS);
        touch.instructions =
            place.last ? (SbInstructionSpan){~place.inverted_first, place.last} : (SbInstructionSpan){0};
        add_touch(touches, touch);
    }
}

static void add_page(SbCheckedLaunch *checked, const SbCollectedPage *page, const uint32_t *edges,
                     const SbGranulePlaces *places)
{
    SbLaunchFootprint *footprint = &checked->footprint;
    uint64_t base = page->key >> SB_TOUCH_BITS << SB_PAGE_BITS;
    bool reads = page->key & SB_TOUCH_READS, writes = page->key & SB_TOUCH_WRITES;
    /* With a fence an atomic can signal. As a plain touch, it then conflicts with its like, which shows that. */
    bool is_flag =
        page->key & SB_TOUCH_STRONG || (reads && writes && checked->kernel->instructions.traits & SB_IS_FENCE);
    footprint->is_partial |= page->edge_count == 0;
    footprint->changes_nothing &= !page->changed;
    for (const uint32_t *edge = edges + page->first_edge; edge < edges + page->first_edge + page->edge_count;
         edge += 2) {
        SbInterval bytes = {base + edge[0], .end = base + edge[1]};
        SbMonitoredTouch touch = {bytes.start,
                                  bytes.end,
                                  .writes = writes,
                                  .atomic = reads && writes,
                                  .early = page->key & SB_TOUCH_EARLY,
                                  .is_flag = is_flag};
        if (places)
            add_with_places(&footprint->touches, touch, places);
        else
            add_touch(&footprint->touches, touch);
        if (reads)
            *SB_PUSH(&footprint->read) = bytes;
        if (writes)
            *SB_PUSH(&footprint->written) = bytes;
        if (reads && writes)
            *SB_PUSH(&footprint->updated) = bytes;
    }
}

bool sb_footprint_collect(SbCheckedLaunch *checked)
{
    enum { BLOCKS_PER_SM = 4 };
    static SbGranulePlaces places[SB_PAGE_GRANULES];
    SbContext *context = checked->launch->context;
    SbLaunchFootprint *footprint = &checked->footprint;
    Table *own = table_of(context);
    Collected *collected = own->collected.host;
    CUdeviceptr at = own->collected.device;
    checked->seconds = sb_monotonic_seconds() - own->started;
    SbCollectArguments arguments = {own->control, at + offsetof(Collected, pages), at + offsetof(Collected, edges),
                                    at + offsetof(Collected, outcome), MOST_EDGES};
    if (!sb_context_launch(own->collect, context->stream,
                           SB_MIN(BLOCKS_PER_SM * context->sm_count, (int)own->table.slot_mask), SB_COLLECT_THREADS,
                           &arguments) ||
        !SB_MUST(cuStreamSynchronize, context->stream))
        return false;
    size_t count = collected->outcome.page_count;
    bool has_places = footprint->table.tasks & SB_TASK_PLACES,
         reads_places = has_places && count <= MOST_PAGES_WITH_PLACES;
    footprint->is_partial = collected->outcome.lost_pages;
    footprint->changes_nothing = footprint->table.tasks & SB_TASK_COMPARE;
    qsort(collected->pages, count, sizeof *collected->pages, page_order);
    for (const SbCollectedPage *page = collected->pages; page < collected->pages + count; page++) {
        CUdeviceptr own_places = footprint->table.places + (uint64_t)page->slot * PLACES_SIZE;
        if (reads_places && (!sb_download(context, places, own_places, PLACES_SIZE) ||
                             !SB_MUST(cuMemsetD8Async, own_places, 0, PLACES_SIZE, context->stream)))
            return false;
        add_page(checked, page, collected->edges, reads_places ? places : NULL);
    }
    sb_intervals_sort(&footprint->read);
    sb_intervals_sort(&footprint->written);
    sb_intervals_sort(&footprint->updated);
    own->is_clean = reads_places || !has_places;
    return true;
}

void sb_footprint_clear(SbLaunchFootprint *footprint)
{
    free(footprint->touches.items);
    sb_intervals_clear(&footprint->read);
    sb_intervals_clear(&footprint->written);
    sb_intervals_clear(&footprint->updated);
    *footprint = (SbLaunchFootprint){0};
}

SbInstructionSpan sb_footprint_instructions(const SbLaunchFootprint *footprint, uint64_t address, bool writes,
                                            SbInstructionSpan otherwise)
{
    SB_EACH (touch, &footprint->touches)
        if (touch->start <= address && address < touch->end && (touch->writes == writes || touch->atomic))
            return touch->instructions;
    return otherwise;
}
