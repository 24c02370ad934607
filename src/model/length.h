/* An output whose length another buffer holds, such as a queue. After each run a backend sets the elements past that
 * length to zero, and the length is an output too. So all that hashes and compares sees outputs of a fixed size. */
#pragma once

#include "model/job.h"

/* How many elements of `output` count, given the bits of its length. False if it does not have that many. */
bool sb_length_elements(const SbCell *cell, const SbBuffer *output, uint64_t bits, uint64_t *elements);
/* The fault to report then. Its texts live in `pool`. */
SbFinding sb_length_fault(SbPool *pool, const SbCell *cell, const SbBuffer *output, uint64_t bits);
