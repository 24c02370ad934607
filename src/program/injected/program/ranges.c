#include "program/injected/program/ranges.h"

#include <string.h>

size_t sb_ranges_after(const SbRanges *ranges, uint64_t address)
{
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

SbRange *sb_ranges_find(const SbRanges *ranges, uint64_t address)
{
    size_t index = sb_ranges_after(ranges, address);
    return index < ranges->count && ranges->items[index].start <= address ? &ranges->items[index] : NULL;
}

static void insert(SbRanges *ranges, size_t index, SbRange range)
{
    *SB_PUSH(ranges) = range;
    memmove(ranges->items + index + 1, ranges->items + index, (ranges->count - 1 - index) * sizeof range);
    ranges->items[index] = range;
}

static void split_at(SbRanges *ranges, uint64_t address)
{
    SbRange *range = sb_ranges_find(ranges, address);
    if (!range || range->start == address)
        return;
    SbRange rest = *range;
    range->end = rest.start = address;
    insert(ranges, range - ranges->items + 1, rest);
}

void sb_ranges_cut(SbRanges *ranges, uint64_t start, uint64_t end)
{
    split_at(ranges, start);
    split_at(ranges, end);
    size_t first = sb_ranges_after(ranges, start), next = sb_ranges_after(ranges, end);
    if (first == next)
        return;
    memmove(ranges->items + first, ranges->items + next, (ranges->count - next) * sizeof *ranges->items);
    ranges->count -= next - first;
}

void sb_ranges_add(SbRanges *ranges, SbRange range)
{
    if (range.start >= range.end)
        return;
    sb_ranges_cut(ranges, range.start, range.end);
    insert(ranges, sb_ranges_after(ranges, range.start), range);
}

const SbRange *sb_ranges_last_joined(const SbRanges *ranges, const SbRange *range)
{
    for (const SbRange *next = range + 1; range->handle && next < ranges->items + ranges->count; range = next++)
        if (!next->handle || next->start != range->end || next->kind != range->kind ||
            next->unreadable != range->unreadable || next->device != range->device)
            break;
    return range;
}
