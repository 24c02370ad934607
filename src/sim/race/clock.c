/* A trie, whose leaves hold the times. It is as tall as its largest key needs. */
#include "sim/race/clock.h"

#include <glib.h>

enum { LEAF_BITS = 5, LEAF_SIZE = 1 << LEAF_BITS, BRANCH_BITS = 4, BRANCH_SIZE = 1 << BRANCH_BITS };

struct SbClock {
    uint32_t references;
    uint32_t level; /* 0 for a leaf */
    uint64_t identity;
    uint64_t covered_by; /* the identity of a node that was found to cover it: lanes often ask the same in turn */
    union {
        uint32_t times[LEAF_SIZE];
        SbClock *children[BRANCH_SIZE];
    };
};

static bool has_room(unsigned level, uint64_t key)
{
    return key >> (LEAF_BITS + BRANCH_BITS * level) == 0;
}

static unsigned child_index(unsigned level, uint64_t key)
{
    return key >> (LEAF_BITS + BRANCH_BITS * (level - 1)) & (BRANCH_SIZE - 1);
}

uint32_t sb_clock_get(const SbClock *clock, uint64_t key)
{
    if (!clock || !has_room(clock->level, key))
        return 0;
    while (clock && clock->level > 0)
        clock = clock->children[child_index(clock->level, key)];
    return clock ? clock->times[key % LEAF_SIZE] : 0;
}

bool sb_clock_has_any(const SbClock *clock, uint64_t first, uint32_t count)
{
    for (uint64_t key = first; clock && key < first + count && has_room(clock->level, key);
         key += LEAF_SIZE * BRANCH_SIZE) {
        const SbClock *node = clock;
        while (node && node->level > 1)
            node = node->children[child_index(node->level, key)];
        if (node)
            return true;
    }
    return false;
}

static void drop(SbClock *clock)
{
    if (!clock || --clock->references > 0)
        return;
    for (unsigned i = 0; clock->level > 0 && i < BRANCH_SIZE; i++)
        drop(clock->children[i]);
    g_free(clock);
}

void sb_clock_set(SbClock **clock, SbClock *other)
{
    if (other)
        other->references++;
    drop(*clock);
    *clock = other;
}

/* Copies the node unless `*clock` is its only reference, so that it may be changed. */
static SbClock *own(SbClock **clock, unsigned level)
{
    static _Thread_local uint64_t identities;
    SbClock *shared = *clock;
    if (shared && shared->references == 1) {
        shared->covered_by = 0;
        return shared;
    }
    SbClock *copy = g_new(SbClock, 1);
    *copy = shared ? *shared : (SbClock){.level = level};
    copy->references = 1;
    copy->identity = ++identities;
    copy->covered_by = 0;
    for (unsigned i = 0; level > 0 && i < BRANCH_SIZE; i++)
        if (copy->children[i])
            copy->children[i]->references++;
    drop(shared);
    return *clock = copy;
}

static void grow(SbClock **clock, unsigned level)
{
    while ((*clock)->level < level) {
        SbClock *root = NULL;
        own(&root, (*clock)->level + 1)->children[0] = *clock;
        *clock = root;
    }
}

static bool covers(const SbClock *clock, SbClock *other)
{
    if (clock == other || !other)
        return true;
    if (!clock || clock->level < other->level)
        return false;
    if (clock->level > other->level)
        return covers(clock->children[0], other);
    if (other->covered_by == clock->identity)
        return true;
    bool behind = false;
    for (unsigned i = 0; clock->level == 0 && i < LEAF_SIZE; i++)
        behind |= clock->times[i] < other->times[i];
    for (unsigned i = 0; clock->level > 0 && i < BRANCH_SIZE && !behind; i++)
        behind = clock->children[i] != other->children[i] && !covers(clock->children[i], other->children[i]);
    other->covered_by = behind ? other->covered_by : clock->identity;
    return !behind;
}

/* Both are at one level, or `other` is lower. Where `other` has nothing less, its nodes are adopted, so that the next
 * join of the two is immediate. */
static void join(SbClock **clock, unsigned level, SbClock *other)
{
    if (*clock == other || !other)
        return;
    if (level == other->level && covers(other, *clock)) {
        sb_clock_set(clock, other);
        return;
    }
    if (covers(*clock, other))
        return;
    SbClock *node = own(clock, level);
    if (level > other->level) {
        join(&node->children[0], level - 1, other);
        return;
    }
    for (unsigned i = 0; level == 0 && i < LEAF_SIZE; i++)
        node->times[i] = MAX(node->times[i], other->times[i]);
    for (unsigned i = 0; level > 0 && i < BRANCH_SIZE; i++)
        join(&node->children[i], level - 1, other->children[i]);
}

void sb_clock_join(SbClock **clock, SbClock *other)
{
    if (!other)
        return;
    if (*clock)
        grow(clock, other->level);
    join(clock, *clock ? (*clock)->level : other->level, other);
}

void sb_clock_raise(SbClock **clock, uint64_t first, uint32_t which, uint32_t time)
{
    if (which == 0 || (which == 1 && sb_clock_get(*clock, first) >= time))
        return;
    unsigned level = *clock ? (*clock)->level : 0;
    while (!has_room(level, first))
        level++;
    if (*clock)
        grow(clock, level);
    for (; level > 0; level--)
        clock = &own(clock, level)->children[child_index(level, first)];
    uint32_t *times = own(clock, 0)->times + first % LEAF_SIZE;
    for (unsigned i = 0; which; i++, which >>= 1)
        times[i] = which & 1 ? MAX(times[i], time) : times[i];
}
