/* Loads, stores and atomics. */
#pragma once

#include "sim/device/checker.h"
#include "sim/execute/address.h"

void sb_load(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_store(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_update(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_store_async(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_load_payload(SbWarp *warp, const SbOp *op, SbTargets *targets, SbPayload payload);
void sb_store_payload(SbWarp *warp, const SbOp *op, SbTargets *targets, SbPayload payload);

/* Between the payload's registers and memory, for an access whose region and offsets are set. */
void sb_read(const SbAccess *access);
void sb_write(SbAccess *access);
/* Copies bytes, or zeroes them, and tells the checkers. */
void sb_transfer(const SbTransfer *transfer);
