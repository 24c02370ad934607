/* mbarriers, and the asynchronous operations' signals to them. */
#pragma once

#include "sim/device/access.h"

void sb_mbarrier(SbWarp *warp, const SbOp *op, SbLanes lanes);

/* Finds the one that an asynchronous operation names. False after a fault. */
bool sb_mbarrier_at(SbWarp *warp, const SbOp *op, unsigned lane, SbSpace space, uint64_t address, SbSpan *mbarrier);
/* Of the accesses that complete on it. */
SbChannel sb_mbarrier_channel(SbSpan mbarrier);
/* Its current phase covers the channel's accesses so far. Then it gets the bytes of SB_MBARRIER_COMPLETE, or the
 * arrivals of SB_MBARRIER_ARRIVE. */
void sb_mbarrier_signal(SbWarp *warp, const SbOp *op, unsigned lane, SbSpan mbarrier, SbChannel channel,
                        SbMbarrierMode mode, uint32_t count);
