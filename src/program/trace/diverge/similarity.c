/* The tracer sees what a launch changed, which is less than what it wrote: a store of the value that was there leaves
 * no trace. Memory from a caching allocator holds stale data, which need not be the same in two runs, so equal writes
 * may be unequal changes. Launches are therefore called different only where stale data cannot be the reason. */
#include "program/trace/diverge/similarity.h"

#include <stdlib.h>

#include "model/mix.h"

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

bool sb_same_before(SbReachPair pair)
{
    const SbReach *a = pair.reaches[0], *b = pair.reaches[1];
    return a && b && a->size == b->size && a->before == b->before;
}

/* An array of bytes or halves may end within a word, and share it with stale data. A byte that changed in either run
 * was written in both. */
static bool last_words_agree(const SbWrite *a, const SbWrite *b)
{
    uint32_t changed = (a->last_before ^ a->last_after) | (b->last_before ^ b->last_after);
    for (uint32_t byte = 0xff; byte; byte <<= 8)
        if (changed & byte && (a->last_after ^ b->last_after) & byte)
            return false;
    return true;
}

static SbSimilarity compare_writes_over_stale_data(const SbWrite *a, const SbWrite *b)
{
    /* Zeros are left out of the values because they are the likeliest to have been there already. */
    if (a->plain_values == b->plain_values)
        return SB_SIMILARITY_SAME;
    if (a->last == b->last && a->inner_values == b->inner_values && last_words_agree(a, b))
        return SB_SIMILARITY_SAME;
    /* Stores of one or two bytes may have stale data between them too. */
    return a->plain_places == b->plain_places ? SB_SIMILARITY_SUSPECT : SB_SIMILARITY_UNCLEAR;
}

static SbSimilarity compare_writes(SbReachPair pair)
{
    static const SbWrite nothing;
    const SbReach *const *reaches = pair.reaches;
    const SbWrite *a = pair.writes[0] ? pair.writes[0] : &nothing, *b = pair.writes[1] ? pair.writes[1] : &nothing;
    if (a == b)
        return SB_SIMILARITY_SAME;
    /* Places are counted from the 16-byte boundary below a pointer, and without a pointer from an allocation's start.
     */
    if (!reaches[0] || !reaches[1] || reaches[0]->address % SB_VECTOR != reaches[1]->address % SB_VECTOR ||
        (is_unnamed(reaches[0]) && a->first != b->first))
        return SB_SIMILARITY_UNCLEAR;
    bool both = pair.writes[0] && pair.writes[1];
    if (both && a->tiles_after == b->tiles_after)
        return SB_SIMILARITY_SAME;
    if (!sb_same_before(pair) && !(both && a->tiles_before == b->tiles_before))
        return compare_writes_over_stale_data(a, b);
    return a->addresses && b->addresses && a->plain_values == b->plain_values ? SB_SIMILARITY_SAME
                                                                              : SB_SIMILARITY_DIFFERENT;
}

SbReachPair sb_reach_pair(const SbLaunchFrame *const launches[2], int side, uint32_t index)
{
    SbReachPair pair = {0};
    pair.reaches[side] = &sb_launch_reaches(launches[side])[index];
    pair.reaches[!side] = counterpart(launches[side], index, launches[!side]);
    for (int i = 0; i < 2; i++)
        pair.writes[i] = pair.reaches[i] ? write_to(launches[i], pair.reaches[i]) : NULL;
    pair.similarity = compare_writes(pair);
    return pair;
}

/* Some kernels compute on more than was written, such as a scan over an array that is only partly filled. */
static bool could_read_stale_data(const SbLaunchFrame *const launches[2])
{
    for (uint32_t i = 0; i < launches[0]->reach_count; i++) {
        SbReachPair pair = sb_reach_pair(launches, 0, i);
        if (!pair.writes[0] && !pair.writes[1] && !sb_same_before(pair))
            return true;
    }
    return false;
}

SbReachPair sb_least_similar(const SbLaunchFrame *const launches[2])
{
    if (launches[0]->unobserved || launches[1]->unobserved)
        return (SbReachPair){.similarity = SB_SIMILARITY_UNSEEN};
    SbReachPair least = {.similarity = SB_SIMILARITY_SAME};
    for (int side = 0; side < 2; side++)
        for (uint32_t i = 0; i < launches[side]->write_count; i++) {
            SbReachPair pair = sb_reach_pair(launches, side, sb_launch_writes(launches[side])[i].reach);
            if (pair.similarity > least.similarity)
                least = pair;
        }
    if (least.similarity == SB_SIMILARITY_DIFFERENT && could_read_stale_data(launches))
        least.similarity = SB_SIMILARITY_SUSPECT;
    return least;
}

bool sb_same_inputs(const SbLaunchFrame *const launches[2])
{
    const SbLaunchFrame *a = launches[0], *b = launches[1];
    for (uint32_t i = 0; i < a->reach_count; i++)
        if (!sb_same_before(sb_reach_pair(launches, 0, i)))
            return false;
    return a->argument_count == b->argument_count &&
           memcmp(sb_launch_digests(a), sb_launch_digests(b), a->argument_count * sizeof(SbArgumentDigest)) == 0;
}

const SbWrite *sb_longer_write(SbReachPair pair)
{
    return pair.writes[0] && (!pair.writes[1] || pair.writes[0]->last >= pair.writes[1]->last) ? pair.writes[0]
                                                                                               : pair.writes[1];
}

/* Only the last word is known byte by byte. */
SbStaleBytes sb_stale_bytes(SbReachPair pair)
{
    const SbWrite *a = pair.writes[0], *b = pair.writes[1];
    if (!a || !b || a->last != b->last || a->last_after == b->last_after || !last_words_agree(a, b))
        return SB_STALE_NOT_SEEN;
    uint32_t changed = (a->last_before ^ a->last_after) | (b->last_before ^ b->last_after);
    for (uint32_t byte = 0xff; byte && changed > byte; byte <<= 8)
        if ((a->last_after ^ b->last_after) & byte)
            return SB_STALE_BETWEEN;
    return SB_STALE_AT_END;
}
