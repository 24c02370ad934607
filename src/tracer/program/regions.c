#include "tracer/program/regions.h"

#include <stdlib.h>

#include "tracer/program/allocations.h"

bool sb_range_is_own(const SbRange *range, const SbContext *context, bool pointed_into)
{
    /* Other managed memory may be in use on the host. A variable is there for its module's kernels. */
    bool given = range->kind == SB_MEMORY_MANAGED && (pointed_into || range->variable);
    return (range->kind == SB_MEMORY_OWN || given) && !range->unreadable && sb_range_is_near(range, context);
}

/* Of two pointers to one address, the earlier argument names it. */
static int address_order(const void *left, const void *right)
{
    const SbRegion *a = left, *b = right;
    const uint64_t keys[][2] = {{a->start, b->start},
                                {a->pointer.place.node, b->pointer.place.node},
                                {a->pointer.place.argument, b->pointer.place.argument},
                                {a->pointer.place.byte, b->pointer.place.byte}};
    for (size_t i = 0; i < SB_LENGTH(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

void sb_regions_add_pointed(SbRegions *regions, const SbRanges *ranges, const SbContext *context,
                            const SbArguments *arguments)
{
    SB_EACH (pointer, &arguments->pointers) {
        const SbRange *range = sb_ranges_find(ranges, pointer->address);
        if (range && sb_range_is_own(range, context, true))
            *SB_PUSH(regions) = (SbRegion){pointer->address, sb_ranges_last_joined(ranges, range)->end, *pointer,
                                           range->variable, range->serial};
    }
    if (regions->count == 0)
        return;
    qsort(regions->items, regions->count, sizeof *regions->items, address_order);
    SbRegion *kept = regions->items;
    SB_EACH (region, regions)
        if (region->start != kept->start) {
            kept->end = SB_MIN(kept->end, region->start);
            *++kept = *region;
        }
    regions->count = kept - regions->items + 1;
}

void sb_regions_add_rest(SbRegions *regions, const SbRanges *ranges, const SbContext *context, uint64_t most)
{
    size_t pointed_count = regions->count, next = 0;
    uint64_t size = 0;
    for (size_t i = 0; i < ranges->count && size <= most; i++) {
        const SbRange *range = &ranges->items[i], *last = sb_ranges_last_joined(ranges, range);
        i = last - ranges->items;
        while (next < pointed_count && regions->items[next].start < range->start)
            next++;
        bool pointed_into = next < pointed_count && regions->items[next].start < last->end;
        uint64_t end = pointed_into ? regions->items[next].start : last->end;
        if (end == range->start || !sb_range_is_own(range, context, pointed_into))
            continue;
        size += end - range->start;
        *SB_PUSH(regions) =
            (SbRegion){range->start, end, {.place.argument = SB_NO_ARGUMENT}, range->variable, range->serial};
    }
    if (size > most)
        regions->count = pointed_count;
}
