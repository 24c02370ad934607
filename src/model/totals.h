/* Turns what a comparison counted into what a result stores. */
#pragma once

#include "model/result.h"

SbErrors *sb_totals_errors(SbPool *pool, const SbTotals *totals, const SbBuffer *buffer, uint64_t runs);
/* `words` has a bit per element. NULL if none is set. */
SbVarying *sb_varying_from_bits(SbPool *pool, const uint64_t *words, uint64_t elements);
