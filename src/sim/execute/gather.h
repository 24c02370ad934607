/* Fetches a tensor core's operands from shared memory. */
#pragma once

#include "sim/device/checker.h"

/* Finds the chunks at these offsets in the shared memory of the block of that rank, and copies them end to end. False
 * after a fault. */
bool sb_gather_chunks(const SbSpanAccess *read, uint32_t rank, const uint32_t *offsets, size_t count, SbSpan *chunks,
                      uint8_t *gathered);
