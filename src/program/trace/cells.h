/* Adds one replayed launch to its kernel's result: a cell, and a symptom for each output that varied. */
#pragma once

#include "model/result.h"
#include "program/trace/log.h"

void sb_cells_add_replay(SbPool *pool, const SbLog *log, const SbReplayFrame *replay,
                         const SbOutputFrame *const *outputs, size_t output_count, bool leaves_some_out,
                         SbVariantResult *variant);
void sb_cells_add_fault(SbPool *pool, const SbLog *log, const SbFaultFrame *fault, SbVariantResult *variant);
const char *sb_output_frame_name(SbPool *pool, const SbLog *log, const SbOutputFrame *frame);
