/* Arrays to hash and compare, for the tests of the device code on a GPU and on the simulator. */
#pragma once

#include "base/types.h"
#include "model/tally.h"

/* The caller frees them. Both are padded to a multiple of 16 bytes. */
uint8_t *random_bytes(uint32_t seed, size_t size);
/* Some elements the same, some a few steps away, and some anything at all. */
uint8_t *disturbed_copy(uint32_t seed, SbType type, const uint8_t *bytes, size_t count);

/* Asserts that `tally` and `varying` are what the host makes of `got` against `want`, as run 1. */
void assert_like_the_host(const SbComparison *settings, const void *got, const void *want, const SbTally *tally,
                          const uint8_t *varying);
