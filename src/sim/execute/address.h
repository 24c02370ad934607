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
/* The same for a read that all of the lanes make of one shared variable. If it is not that, it reports nothing. */
bool sb_access_shared_rows(SbAccess *access, const SbTargets *targets);
/* Finds the `size` bytes at the address, for an access whose warp, operation, lane and kind are set. A shared address
 * may be any block's of the cluster; `shared_variable` is as in SbMemoryUse. False after a fault. */
bool sb_span_at(const SbSpanAccess *access, SbSpace space, uint32_t shared_variable, uint64_t address, uint32_t size,
                uint32_t alignment, SbSpan *span);
/* The same shared address in the block of that rank. */
static inline uint64_t sb_address_in_rank(uint64_t address, uint32_t rank)
{
    return (address & ~(UINT64_C(0xff) << SB_RANK_SHIFT)) | (uint64_t)rank << SB_RANK_SHIFT;
}
/* The lane's source, as an address in the operation's state space; one of .shared::cta gets its block's rank. */
static inline uint64_t sb_own_address(const SbWarp *warp, const SbOp *op, unsigned source, unsigned lane)
{
    uint64_t address = sb_lane_source(warp, op, source, lane);
    return op->memory.space == SB_SPACE_SHARED ? sb_address_in_rank(address, warp->block->rank) : address;
}
/* Ends the run, since the address that the lane gave to its operation is not a multiple of `alignment`. */
void sb_report_misaligned(const SbAccess *access, unsigned lane, uint64_t address, uint32_t alignment);
/* The bytes from a generic address to the end of its region; NULL if it points at nothing. */
const uint8_t *sb_peek(SbWarp *warp, unsigned lane, uint64_t address, uint64_t *available);
