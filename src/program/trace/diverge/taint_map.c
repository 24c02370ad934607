#include "program/trace/diverge/taint_map.h"

typedef struct {
    uint64_t start, end;
    SbTaintSource source;
} Interval;

struct SbTaintMap {
    GArray *intervals; /* disjoint and in order */
};

SbTaintMap *sb_taint_map_new(SbPool *pool)
{
    SbTaintMap *map = SB_NEW(pool, SbTaintMap, 1);
    map->intervals = sb_pool_own(pool, g_array_new(false, false, sizeof(Interval)), (GDestroyNotify)g_array_unref);
    return map;
}

static Interval *interval_at(const SbTaintMap *map, unsigned index)
{
    return &g_array_index(map->intervals, Interval, index);
}

static unsigned first_ending_after(const SbTaintMap *map, uint64_t address)
{
    unsigned low = 0;
    for (unsigned high = map->intervals->len; low < high;)
        if (interval_at(map, (low + high) / 2)->end <= address)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    return low;
}

void sb_taint_map_set(SbTaintMap *map, SbExtent extent, SbTaintSource source)
{
    Interval added = {extent.start, extent.start + extent.size, source}, pieces[3];
    if (added.end <= added.start)
        return;
    unsigned first = first_ending_after(map, added.start), end = first, count = 0;
    while (end < map->intervals->len && interval_at(map, end)->start < added.end)
        end++;
    if (first < end && interval_at(map, first)->start < added.start)
        pieces[count++] = (Interval){interval_at(map, first)->start, added.start, interval_at(map, first)->source};
    if (source.event != SB_NO_EVENT)
        pieces[count++] = added;
    if (first < end && interval_at(map, end - 1)->end > added.end)
        pieces[count++] = (Interval){added.end, interval_at(map, end - 1)->end, interval_at(map, end - 1)->source};
    if (first < end)
        g_array_remove_range(map->intervals, first, end - first);
    if (count > 0)
        g_array_insert_vals(map->intervals, first, pieces, count);
}

SbTaintSource sb_taint_map_find(const SbTaintMap *map, SbExtent extent)
{
    unsigned first = first_ending_after(map, extent.start);
    bool found = first < map->intervals->len && interval_at(map, first)->start < extent.start + extent.size;
    return found ? interval_at(map, first)->source : SB_NO_SOURCE;
}
