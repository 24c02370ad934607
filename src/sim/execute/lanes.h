/* Moves the lanes of a warp between being active, ready and waiting. */
#pragma once

#include "sim/device/grid.h"

/* Takes lanes out of the active ones, and leaves them at `pc`. The caller says what they become. */
void sb_warp_set_aside(SbWarp *warp, SbLanes lanes, uint32_t pc);
/* The same, for lanes that are ready to go on. */
void sb_warp_jump(SbWarp *warp, SbLanes lanes, uint32_t pc);
/* The lanes cannot finish their operation yet. They try it again once the others have had a turn, as if they spun. */
void sb_warp_retry(SbWarp *warp, SbLanes lanes);
/* Makes the lanes ready to go on after the operation that they waited at. */
void sb_warp_release(SbWarp *warp, SbLanes lanes);
void sb_warp_make_runnable(SbWarp *warp);
/* Tells the scheduler of a volatile or atomic read that left memory as it was. */
void sb_note_poll(SbWarp *warp, const SbOp *op);
