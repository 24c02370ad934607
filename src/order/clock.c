#include "order/clock.h"

#include <stdio.h>
#include <stdlib.h>

struct SbChain {
    uint64_t first, last; /* no operation that is still referred to lies outside these times */
    size_t op_count;
    bool owned;
    uint32_t next_free;
};

struct SbOrderClock {
    size_t references, count;
    SbEpoch epochs[]; /* sorted by chain */
};

void *sb_order_resize(void *memory, size_t size)
{
    memory = realloc(memory, size);
    if (!memory) {
        fputs("samebits: out of memory\n", stderr);
        abort();
    }
    return memory;
}

static uint32_t take_empty_chain(SbChains *chains)
{
    if (chains->first_free) {
        uint32_t chain = chains->first_free - 1;
        chains->first_free = chains->items[chain].next_free;
        return chain;
    }
    if (chains->count == chains->capacity) {
        chains->capacity = 2 * chains->capacity + 8;
        chains->items = sb_order_resize(chains->items, chains->capacity * sizeof *chains->items);
    }
    return chains->count++;
}

uint32_t sb_chain_acquire(SbChains *chains, const SbOrderClock *clock)
{
    for (size_t i = 0; clock && i < clock->count; i++) {
        struct SbChain *chain = &chains->items[clock->epochs[i].chain];
        if (!chain->owned && chain->op_count && chain->last == clock->epochs[i].time) {
            chain->owned = true;
            return clock->epochs[i].chain;
        }
    }
    uint32_t chain = take_empty_chain(chains);
    chains->items[chain] = (struct SbChain){.owned = true};
    return chain;
}

static void recycle_if_unused(SbChains *chains, uint32_t index)
{
    struct SbChain *chain = &chains->items[index];
    if (chain->owned || chain->op_count)
        return;
    chain->next_free = chains->first_free;
    chains->first_free = index + 1;
}

void sb_chain_abandon(SbChains *chains, uint32_t chain)
{
    chains->items[chain].owned = false;
    recycle_if_unused(chains, chain);
}

SbEpoch sb_chain_extend(SbChains *chains, uint32_t chain)
{
    struct SbChain *extended = &chains->items[chain];
    extended->last = ++chains->now;
    if (!extended->op_count++)
        extended->first = extended->last;
    return (SbEpoch){chain, extended->last};
}

void sb_chain_drop(SbChains *chains, SbEpoch epoch)
{
    chains->items[epoch.chain].op_count--;
    recycle_if_unused(chains, epoch.chain);
}

SbOrderClock *sb_order_clock_ref(SbOrderClock *clock)
{
    if (clock)
        clock->references++;
    return clock;
}

static void replace(SbOrderClock **clock, SbOrderClock *taken)
{
    SbOrderClock *old = *clock;
    *clock = taken;
    if (old && !--old->references)
        free(old);
}

void sb_order_clock_set(SbOrderClock **clock, SbOrderClock *value)
{
    if (*clock != value)
        replace(clock, sb_order_clock_ref(value));
}

bool sb_order_clock_covers(const SbOrderClock *clock, SbEpoch epoch)
{
    for (size_t low = 0, high = clock ? clock->count : 0; low < high;) {
        size_t middle = (low + high) / 2;
        if (clock->epochs[middle].chain == epoch.chain)
            return clock->epochs[middle].time >= epoch.time;
        if (clock->epochs[middle].chain < epoch.chain)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

/* Whether it covers an operation that may still be asked about. Leaving out the others keeps clocks short. */
static bool matters(const SbChains *chains, SbEpoch epoch)
{
    const struct SbChain *chain = &chains->items[epoch.chain];
    return chain->op_count && epoch.time >= chain->first;
}

static void merge(const SbChains *chains, SbOrderClock **clock, const SbEpoch *others, size_t other_count)
{
    size_t count = *clock ? (*clock)->count : 0;
    const SbEpoch *epochs = *clock ? (*clock)->epochs : NULL;
    SbOrderClock *merged = sb_order_resize(NULL, sizeof *merged + (count + other_count) * sizeof(SbEpoch));
    merged->references = 1;
    merged->count = 0;
    for (size_t i = 0, j = 0; i < count || j < other_count;) {
        bool own = j == other_count || (i < count && epochs[i].chain <= others[j].chain);
        SbEpoch next = own ? epochs[i++] : others[j++];
        if (own && j < other_count && others[j].chain == next.chain) {
            next.time = others[j].time > next.time ? others[j].time : next.time;
            j++;
        }
        if (matters(chains, next))
            merged->epochs[merged->count++] = next;
    }
    replace(clock, merged);
}

static bool covers_all(const SbChains *chains, const SbOrderClock *clock, const SbOrderClock *other)
{
    for (size_t i = 0, j = 0; j < other->count; j++) {
        SbEpoch epoch = other->epochs[j];
        while (i < clock->count && clock->epochs[i].chain < epoch.chain)
            i++;
        bool covered = i < clock->count && clock->epochs[i].chain == epoch.chain && clock->epochs[i].time >= epoch.time;
        if (!covered && matters(chains, epoch))
            return false;
    }
    return true;
}

void sb_order_clock_join(const SbChains *chains, SbOrderClock **clock, SbOrderClock *other)
{
    if (!other || other == *clock)
        return;
    if (!*clock)
        *clock = sb_order_clock_ref(other);
    else if (!covers_all(chains, *clock, other))
        merge(chains, clock, other->epochs, other->count);
}

void sb_order_clock_advance(const SbChains *chains, SbOrderClock **clock, SbEpoch epoch)
{
    merge(chains, clock, &epoch, 1);
}
