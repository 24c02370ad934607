/* How the repeats of a launch differ from the program's own. */
#pragma once

#include "model/result.h"
#include "sim/device/memory.h"

typedef struct SbVariation SbVariation;

/* It lives in `pool`, and borrows its arguments. `firsts` holds the cell's outputs after the first run. For the
 * tolerance, `written` has the bytes that were written of each, and `inputs` those read of the two largest inputs. */
SbVariation *sb_variation_new(SbPool *pool, const SbCell *cell, const SbRegion *const *firsts, const double *written,
                              const double *inputs);
/* Returns whether that run's outputs differ from the first's. */
bool sb_variation_add(SbVariation *variation, SbRegion *const *outputs);
SbSeries sb_variation_series(SbPool *pool, const SbVariation *variation);
