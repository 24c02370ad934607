/* Counts how often each digest came up. It is all that grows with the number of runs: one entry per distinct digest. */
#pragma once

#include "model/result.h"

typedef GHashTable SbFrequencies;

SbFrequencies *sb_frequencies_new(void);
void sb_frequencies_add(SbFrequencies *frequencies, SbDigest digest, uint64_t run);
SbSpread sb_frequencies_spread(SbPool *pool, SbFrequencies *frequencies);
