/* Pairs two sequences of launches in order, though either may have launches that the other lacks. */
#pragma once

#include <stdint.h>

#include "base/pool.h"

#define SB_NO_EVENT UINT32_MAX

/* Launches can be paired if their kinds are equal, and are better paired if their results are too. */
typedef struct {
    uint64_t kind, result;
} SbFingerprint;

/* For each of the first sequence, the index of its partner in the second, or SB_NO_EVENT. */
uint32_t *sb_align(SbPool *pool, const SbFingerprint *const sequences[2], const size_t counts[2]);
