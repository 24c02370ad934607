#include "sim/device/rows.h"

SB_HOT void sb_row_merge(void *restrict to, const void *restrict from, bool wide, SbLanes lanes)
{
    if (wide) {
        uint64_t *old = to;
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            old[lane] ^= (old[lane] ^ ((const uint64_t *)from)[lane]) & -(uint64_t)((lanes & sb_lane_bits[lane]) != 0);
    } else {
        uint32_t *old = to;
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            old[lane] ^= (old[lane] ^ ((const uint32_t *)from)[lane]) & -(uint32_t)((lanes & sb_lane_bits[lane]) != 0);
    }
}
