/* Outputs whose length another buffer holds. */
#pragma once

#include "experiment/plan/scope.h"

/* Once the cell has its buffers. It makes each length a part of an output. */
bool sb_plan_lengths(SbCellScope *scope, SbCell *cell);

/* Sets the `expected` of such an output from `values`, which start with its first compared element. If the buffer with
 * its length has no `expected` yet, it gets the number of those values. */
bool sb_length_expect(SbCell *cell, SbBuffer *output, GBytes *values, GError **error);
