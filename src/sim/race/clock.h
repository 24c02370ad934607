/* A vector clock over a vast, sparse set of keys. It is immutable and counts references; NULL is the empty one.
 * Clocks share all the structure that they can, so a join costs as much as the two differ, not as much as they hold. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct SbClock SbClock;

/* 0 if the key was never raised. */
uint32_t sb_clock_get(const SbClock *clock, uint64_t key);
/* Whether any of the keys from `first` on was raised. Both numbers are multiples of 512. */
bool sb_clock_has_any(const SbClock *clock, uint64_t first, uint32_t count);

/* These replace the reference in `*clock`. */
void sb_clock_set(SbClock **clock, SbClock *other);
void sb_clock_join(SbClock **clock, SbClock *other);
/* Raises `first + i` to `time` for each bit i of `which`. Unless `which` is 1, `first` is a multiple of 32. */
void sb_clock_raise(SbClock **clock, uint64_t first, uint32_t which, uint32_t time);
