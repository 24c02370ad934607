/* From the addresses of an operation to the regions that they point into. An illegal access ends the run. */
#pragma once

#include "sim/device/access.h"

/* Which bytes the lanes in `rest` are about to touch. */
typedef struct {
    SbSpace space;
    uint32_t shared_variable; /* as in SbMemoryUse */
    SbLanes rest;
    uint64_t addresses[SB_WARP_SIZE];
} SbTargets;

/* The source `source` plus `offset`. */
void sb_targets_of(const SbWarp *warp, const SbOp *op, unsigned source, uint64_t offset, uint64_t *addresses);
/* For an operation whose first source is its address. */
void sb_targets_set(SbTargets *targets, const SbWarp *warp, const SbOp *op, SbLanes lanes);
/* Moves the lanes of one region from `targets` to `access`, whose warp, operation, kind and size are set. False once
 * there are none, or after a fault. */
bool sb_access_next(SbAccess *access, SbTargets *targets);
/* Ends the run, since the address that the lane gave to its operation is not a multiple of `alignment`. */
void sb_report_misaligned(const SbAccess *access, unsigned lane, uint64_t address, uint32_t alignment);
/* The bytes from a generic address to the end of its region; NULL if it points at nothing. */
const uint8_t *sb_peek(SbWarp *warp, unsigned lane, uint64_t address, uint64_t *available);
