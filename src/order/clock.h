/* Sparse vector clocks. Operations lie on chains, in each of which one precedes the next, and a clock names the last
 * operation that it covers on each. Times come from one counter, so what an old clock says of a chain stays true when
 * another stream takes the chain over. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t chain;
    uint64_t time;
} SbEpoch;

/* Immutable and counted. NULL is the clock that covers nothing. */
typedef struct SbOrderClock SbOrderClock;

typedef struct {
    struct SbChain *items;
    uint32_t count, capacity;
    uint32_t first_free; /* plus one; 0 if there is none */
    uint64_t now;
} SbChains;

/* As realloc, but aborts for want of memory. */
void *sb_order_resize(void *memory, size_t size);

/* A chain for operations that follow `clock`: one that it covers and that nobody owns, or else an empty one. */
uint32_t sb_chain_acquire(SbChains *chains, const SbOrderClock *clock);
void sb_chain_abandon(SbChains *chains, uint32_t chain);
/* Adds an operation. Once it is dropped, clocks no longer say whether they cover it. */
SbEpoch sb_chain_extend(SbChains *chains, uint32_t chain);
void sb_chain_drop(SbChains *chains, SbEpoch epoch);

SbOrderClock *sb_order_clock_ref(SbOrderClock *clock);
/* Releases `*clock`, and puts a new reference to `value` in its place. */
void sb_order_clock_set(SbOrderClock **clock, SbOrderClock *value);
bool sb_order_clock_covers(const SbOrderClock *clock, SbEpoch epoch);
/* Both replace `*clock` by one that also covers the last argument. */
void sb_order_clock_join(const SbChains *chains, SbOrderClock **clock, SbOrderClock *other);
void sb_order_clock_advance(const SbChains *chains, SbOrderClock **clock, SbEpoch epoch);
