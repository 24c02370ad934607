/* The policy of `classify`: has arrays that another process computed compared and judged like an experiment's outputs.
 */
#pragma once

#include <stdio.h>

#include "model/result.h"
#include "run/playback/description.h"

/* Reads the runs from `stream` one at a time, so memory does not grow with their number. For each cell it holds every
 * run's outputs, as little-endian elements, and then one line: a JSON list of the kernel launches that a run made, or
 * nothing if they are not known. The end of the stream is not awaited, since a process that the sender has forked may
 * hold it open. The variant lives in `pool`. */
bool sb_playback(SbPool *pool, const SbDescription *description, FILE *stream, SbVariantResult *variant,
                 GError **error);
