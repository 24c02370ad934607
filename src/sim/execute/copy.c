#include "sim/execute/copy.h"

#include "sim/device/describe.h"
#include "sim/execute/address.h"
#include "sim/execute/load_store.h"

/* Copies `counts[lane]` bytes, and fills the rest of the operation's size with zeros. */
static void copy_lanes(SbWarp *warp, const SbOp *op, SbTargets *to, const SbTargets *from, const uint32_t *counts)
{
    uint32_t size = op->memory.element_size;
    SbAccess write = {.warp = warp, .op = op, .kind = SB_ACCESS_ASYNC, .size = size};
    SbAccess read = {.warp = warp, .op = op, .kind = SB_ACCESS_READ};
    while (sb_access_next(&write, to)) {
        SB_NOTIFY(warp->device, on_access, &write);
        SbTransfer transfer = {.warp = warp, .op = op, .to = write.region};
        SbTargets sources = *from;
        uint32_t done[SB_WARP_SIZE] = {0};
        /* A part of the size is read as one access for each bit of its count. */
        for (read.size = size; read.size > 0; read.size /= 2) {
            sources.rest = 0;
            SB_EACH_LANE (lane, write.lanes)
                sources.rest |= MIN(counts[lane], size) & read.size ? sb_lane_bit(lane) : 0;
            while (sb_access_next(&read, &sources)) {
                SB_NOTIFY(warp->device, on_access, &read);
                SB_EACH_LANE (lane, read.lanes) {
                    sb_transfer(&(SbTransfer){warp, op, lane, write.region, read.region,
                                              write.offsets[lane] + done[lane], read.offsets[lane], .size = read.size});
                    done[lane] += read.size;
                    sources.addresses[lane] += read.size;
                }
            }
        }
        SB_EACH_LANE (lane, write.lanes) {
            transfer.lane = lane;
            transfer.to_offset = write.offsets[lane] + done[lane];
            transfer.size = size - done[lane];
            if (transfer.size > 0)
                sb_transfer(&transfer);
        }
    }
}

void sb_copy(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbTargets to, from = {.space = SB_SPACE_GLOBAL};
    uint32_t counts[SB_WARP_SIZE];
    sb_targets_set(&to, warp, op, lanes);
    sb_targets_of(warp, op, 1, op->memory.source_offset, from.addresses);
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++) {
        uint32_t operand = sb_lane_source(warp, op, 2, lane);
        counts[lane] = !op->mode ? operand : operand ? 0 : op->memory.element_size;
    }
    SB_EACH_LANE (lane, lanes)
        if (counts[lane] > op->memory.element_size)
            return sb_fault_undefined(warp, lane, op, "an asynchronous copy is to read more bytes than it writes");
    copy_lanes(warp, op, &to, &from, counts);
}
