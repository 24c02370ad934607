/* A cell's buffers and module variables on the device, and what keeps them the same from run to run.
 *
 * Small outputs are put aside in slots after each run, so that a whole batch is hashed and compared at once; large ones
 * are hashed where they lie, a run at a time. Restoring a large input would cost more than most kernels do, so it is
 * taken to be read-only for as long as its digest says so. */
#pragma once

#include "gpu/backend/hasher.h"

typedef struct SbBuffers SbBuffers;

/* Borrows `cell`. `most_runs` caps the slots. `bare` is for SB_ROLE_BARE, whose cell has no outputs. */
SbBuffers *sb_buffers_new(SbGpu *gpu, const SbCell *cell, CUmodule module, uint64_t most_runs, bool bare,
                          GError **error);
void sb_buffers_free(SbBuffers *buffers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbBuffers, sb_buffers_free)

uint32_t sb_buffers_slots(const SbBuffers *buffers);
SbAddress sb_buffers_resolve(const SbBuffers *buffers, SbPointer pointer);
/* Makes every run start with a copy of `data` at that place. */
bool sb_buffers_overlay(SbBuffers *buffers, SbPointer home, const void *data, size_t size, GError **error);
SbAddress sb_buffers_output(const SbBuffers *buffers, uint32_t slot, uint32_t buffer);

/* A batch of `count` runs is: choose_poisons, begin, reset(0), a run, reset(1), ... a run, reset(count), hash. All but
 * the first only enqueue work that is the same for every batch of that size, so it can be captured in a graph. */
void sb_buffers_choose_poisons(SbBuffers *buffers, const SbBatch *batch);
bool sb_buffers_begin(SbBuffers *buffers, uint32_t count, GError **error);
bool sb_buffers_reset(SbBuffers *buffers, uint32_t slot, uint32_t count, GError **error);
bool sb_buffers_hash(SbBuffers *buffers, uint32_t count, GError **error);
/* Once the stream has finished: the digests, and a finding for each guard zone that was written. */
bool sb_buffers_collect(SbBuffers *buffers, uint32_t count, SbOutcome *outcome, GError **error);

/* As SbBackend's check_inputs. */
bool sb_buffers_check_inputs(SbBuffers *buffers, bool *intact, GError **error);
