/* The tracer sees what a launch changed, which is less than what it wrote: a store of the value that was there leaves no
 * trace. Memory from a caching allocator holds leftovers, which need not be the same in two runs, so equal writes may be
 * unequal changes. Launches are therefore called different only where leftovers cannot be the reason. */
#include "trace/diverge/likeness.h"

#include <stdlib.h>

enum { VECTOR = 16 };

static int by_reach(const void *index, const void *write)
{
    uint32_t a = *(const uint32_t *)index, b = ((const SbWrite *)write)->reach;
    return (a > b) - (a < b);
}

static const SbWrite *write_to(const SbLaunchFrame *launch, const SbReach *reach)
{
    uint32_t index = reach - sb_launch_reaches(launch);
    return bsearch(&index, sb_launch_writes(launch), launch->write_count, sizeof(SbWrite), by_reach);
}

static bool is_unnamed(const SbReach *reach)
{
    return reach->place.argument == SB_NO_ARGUMENT;
}

/* They come last. */
static uint32_t first_unnamed(const SbLaunchFrame *launch)
{
    uint32_t index = launch->reach_count;
    while (index > 0 && is_unnamed(&sb_launch_reaches(launch)[index - 1]))
        index--;
    return index;
}

static const SbReach *counterpart(const SbLaunchFrame *own, uint32_t index, const SbLaunchFrame *other)
{
    const SbReach *reach = &sb_launch_reaches(own)[index], *others = sb_launch_reaches(other);
    if (is_unnamed(reach)) {
        uint32_t from_end = own->reach_count - index;
        bool as_many = own->reach_count - first_unnamed(own) == other->reach_count - first_unnamed(other);
        return as_many && from_end <= other->reach_count ? &others[other->reach_count - from_end] : NULL;
    }
    /* It is mostly at the same index. */
    for (uint32_t i = 0; i < other->reach_count; i++) {
        const SbReach *candidate = &others[(index + i) % other->reach_count];
        if (memcmp(&candidate->place, &reach->place, sizeof reach->place) == 0)
            return candidate;
    }
    return NULL;
}

SbReachPair sb_reach_pair(const SbLaunchFrame *const launches[2], int side, uint32_t index)
{
    SbReachPair pair = {0};
    pair.reaches[side] = &sb_launch_reaches(launches[side])[index];
    pair.reaches[!side] = counterpart(launches[side], index, launches[!side]);
    for (int i = 0; i < 2; i++)
        pair.writes[i] = pair.reaches[i] ? write_to(launches[i], pair.reaches[i]) : NULL;
    return pair;
}

static SbLikeness judge(SbReachPair pair)
{
    static const SbWrite nothing;
    const SbReach *const *reaches = pair.reaches;
    const SbWrite *a = pair.writes[0] ? pair.writes[0] : &nothing, *b = pair.writes[1] ? pair.writes[1] : &nothing;
    /* Places are counted from the 16-byte boundary below a pointer, and without a pointer from an allocation's start. */
    bool comparable = reaches[0] && reaches[1] && reaches[0]->address % VECTOR == reaches[1]->address % VECTOR &&
                      (!is_unnamed(reaches[0]) || a->first == b->first);
    if (!comparable)
        return SB_LIKENESS_UNCLEAR;
    bool both = pair.writes[0] && pair.writes[1];
    if (both && a->tiles_after == b->tiles_after)
        return SB_LIKENESS_SAME;
    bool but_for_addresses = (a->addresses || b->addresses) && a->plain_values == b->plain_values;
    bool same_start = (reaches[0]->size == reaches[1]->size && reaches[0]->before == reaches[1]->before) ||
                      (both && a->tiles_before == b->tiles_before);
    if (same_start)
        return but_for_addresses && a->addresses && b->addresses ? SB_LIKENESS_SAME : SB_LIKENESS_DIFFERENT;
    /* Zeros are left out of the values because they are the likeliest to have been there already. */
    if (a->values == b->values || but_for_addresses)
        return SB_LIKENESS_SAME;
    /* A store of one or two bytes shares its word with leftovers. */
    return a->plain_places == b->plain_places ? SB_LIKENESS_SUSPECT : SB_LIKENESS_UNCLEAR;
}

SbReachPair sb_least_alike(const SbLaunchFrame *const launches[2])
{
    if (launches[0]->unobserved || launches[1]->unobserved)
        return (SbReachPair){.likeness = SB_LIKENESS_UNSEEN};
    SbReachPair least = {.likeness = SB_LIKENESS_SAME};
    for (int side = 0; side < 2; side++)
        for (uint32_t i = 0; i < launches[side]->write_count; i++) {
            SbReachPair pair = sb_reach_pair(launches, side, sb_launch_writes(launches[side])[i].reach);
            pair.likeness = judge(pair);
            if (pair.likeness > least.likeness)
                least = pair;
        }
    return least;
}
