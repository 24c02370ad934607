/* The operations that touch memory. */
#pragma once

#include "sim/machine/observer.h"

/* Which bytes the lanes in `rest` are about to touch. */
typedef struct {
    SbSpace space;
    SbLanes rest;
    uint64_t addresses[SB_WARP_SIZE];
} SbTargets;

/* access.c */

/* The source `source` plus `offset`. */
void sb_targets_of(const SbWarp *warp, const SbOp *op, unsigned source, uint64_t offset, uint64_t *addresses);
/* Moves the lanes of one region from `targets` to `access`, whose warp, operation, kind and size are set. False once
 * there are none, or after a fault. */
bool sb_access_next(SbAccess *access, SbTargets *targets);
/* The bytes from a generic address to the end of its region; NULL if it points at nothing. */
const uint8_t *sb_peek(SbWarp *warp, unsigned lane, uint64_t address, uint64_t *available);
void sb_load(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_store(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_update(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_matrix_access(SbWarp *warp, const SbOp *op, SbLanes lanes);
/* Tells the scheduler of a volatile or atomic read that left memory as it was. */
void sb_note_poll(SbWarp *warp, const SbOp *op);

/* async.c */

void sb_copy(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_bulk_copy(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_mbarrier(SbWarp *warp, const SbOp *op, SbLanes lanes);

/* call.c */

/* Copies bytes, or zeroes them, and tells the observers. */
void sb_transfer(const SbTransfer *transfer);
/* The offset, in the warp's local memory, of a slot in the frame of the lane that executes the call `op`. */
uint64_t sb_argument_offset(const SbWarp *warp, const SbOp *op, unsigned lane, SbSlot slot);
