#include "sim/execute/dependent.h"

#include "sim/device/checker.h"
#include "sim/execute/lanes.h"

void sb_trigger_dependent(SbBlock *block)
{
    SbGrid *grid = block->grid;
    if (block->has_triggered || (!grid->dependent && !grid->launch->dependent))
        return;
    block->has_triggered = true;
    for (uint32_t i = 0; i < block->warp_count; i++)
        grid->triggered_after_wait |= block->warps[i].counters.awaited_grid != 0;
    grid->blocks_triggered++;
    grid->device->triggered = true;
}

void sb_await_prerequisite(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    const SbGrid *prerequisite = warp->grid->prerequisite;
    if (!warp->grid->launch->dependent && !prerequisite)
        return;
    if (prerequisite && prerequisite->state != SB_GRID_ENDED)
        return sb_warp_retry(warp, lanes);
    warp->counters.awaited_grid |= lanes;
    sb_notify_sync(SB_SYNC_AWAIT_GRID, warp, op, lanes, 0);
}
