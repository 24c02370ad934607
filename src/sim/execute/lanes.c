#include "sim/execute/lanes.h"

/* A loop that reads what others write is more likely to be a wait than one that only computes. */
enum { SPINS_PER_POLL = SB_SPIN_LIMIT / 1024 };

SB_HOT void sb_warp_set_aside(SbWarp *warp, SbLanes lanes, uint32_t pc)
{
    if (lanes == SB_ALL_LANES) {
#pragma GCC unroll 4
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            warp->pcs[lane] = pc;
    } else {
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            warp->pcs[lane] ^= (warp->pcs[lane] ^ pc) & -(uint32_t)((lanes & sb_lane_bits[lane]) != 0);
    }
    warp->active &= ~lanes;
    warp->reschedule_pc = 0;
}

void sb_warp_jump(SbWarp *warp, SbLanes lanes, uint32_t pc)
{
    sb_warp_set_aside(warp, lanes, pc);
    warp->ready |= lanes;
}

void sb_warp_retry(SbWarp *warp, SbLanes lanes)
{
    sb_warp_jump(warp, lanes, warp->pc - 1);
    warp->deferred |= lanes;
}

void sb_warp_make_runnable(SbWarp *warp)
{
    warp->state = SB_WARP_RUNNABLE;
    g_ptr_array_add(warp->device->runnable, warp);
}

SB_HOT void sb_warp_release(SbWarp *warp, SbLanes lanes)
{
    warp->at_barrier &= ~lanes;
    warp->at_collective &= ~lanes;
    if (warp->waits_as_one) {
        warp->waits_as_one = false;
        warp->active = lanes;
        warp->reschedule_pc = UINT32_MAX;
    } else {
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            warp->pcs[lane] += lanes >> lane & 1;
        warp->ready |= lanes;
        warp->reschedule_pc = 0;
    }
    if (warp->state == SB_WARP_IDLE) {
        warp->block->awake_warps++;
        sb_warp_make_runnable(warp);
    }
}

void sb_note_poll(SbWarp *warp, const SbOp *op)
{
    warp->device->communicated = true;
    warp->spin_budget -= warp->spin_budget > 0 ? SPINS_PER_POLL : 0;
    const SbDecodedKernel *decoded = warp->grid->decoded;
    /* In a function, the loop that waits may be the caller's. */
    if (op < decoded->ops + decoded->kernel->entry)
        warp->waiting = UINT32_MAX;
    else if (op->memory.idioms.polls)
        warp->waiting = op - decoded->ops + 1;
}
