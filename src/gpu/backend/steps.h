/* The fills and copies between a cell's launches, and the cutting of its outputs to their lengths after them. All only
 * enqueue work, so it can be captured in a graph. */
#pragma once

#include "gpu/backend/buffers.h"

bool sb_step_enqueue(SbGpu *gpu, const SbCell *cell, const SbBuffers *buffers, const SbCellStep *step, GError **error);

/* The launches that sb_cuts_enqueue makes. */
uint32_t sb_cut_count(const SbCell *cell);
/* `excesses` is pinned and zeroed, with one for each buffer. */
bool sb_cuts_enqueue(SbGpu *gpu, const SbCell *cell, const SbBuffers *buffers, const uint64_t *excesses,
                     GError **error);
/* Once the stream has finished: a fault for each length that its output had no room for. */
void sb_cuts_report(const SbCell *cell, uint64_t *excesses, SbOutcome *outcome);
