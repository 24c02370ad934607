#include "sim/execute/copy.h"

#include "sim/device/describe.h"
#include "sim/execute/address.h"
#include "sim/execute/load_store.h"

static void move_lanes(const SbAccess *read, const SbAccess *write, const uint32_t *done)
{
    SbWarp *warp = write->warp;
    bool is_whole = read->size == write->size && read->lanes == write->lanes;
    if (is_whole && !warp->device->watching && SB_ALL_ACCEPT(warp->device, on_transfer, on_copies, read, write)) {
        SbValues values;
        sb_access_read(read, read->region->data, values.bytes);
        sb_access_write(write, write->region->data, values.bytes);
        return;
    }
    SB_EACH_LANE (lane, read->lanes)
        sb_transfer(&(SbTransfer){warp, write->op, lane, write->region, read->region, write->offsets[lane] + done[lane],
                                  read->offsets[lane], .size = read->size});
}

/* Copies `counts[lane]` bytes, and fills the rest of the operation's size with zeros. A part of the size is read as one
 * access for each bit of its count. */
SB_INLINE void copy_lanes(const SbAccess *write, SbTargets *from, const uint32_t *counts)
{
    SbAccess read;
    sb_access_start(&read, write->warp, write->op, SB_ACCESS_READ, (SbPayload){0});
    uint32_t done[SB_WARP_SIZE] = {0}, parts[SB_WARP_SIZE];
    SbLanes unfinished = write->lanes;
    for (read.size = write->size; read.size > 0 && unfinished; read.size /= 2) {
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            parts[lane] = counts[lane] & read.size;
        from->rest = write->lanes & sb_row_lanes(parts);
        while (from->rest && sb_access_next(&read, from)) {
            SB_NOTIFY(write->warp->device, on_access, &read);
            move_lanes(&read, write, done);
            unfinished &= read.size == write->size ? ~read.lanes : SB_ALL_LANES;
            SB_EACH_LANE (lane, read.lanes & unfinished) {
                done[lane] += read.size;
                from->addresses[lane] += read.size;
            }
        }
    }
    SB_EACH_LANE (lane, unfinished)
        sb_transfer(&(SbTransfer){write->warp, write->op, lane, write->region,
                                  .to_offset = write->offsets[lane] + done[lane], .size = write->size - done[lane]});
}

SB_HOT void sb_copy(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbTargets to, from;
    uint32_t counts[SB_WARP_SIZE], is_too_large[SB_WARP_SIZE], size = op->memory.element_size;
    const uint32_t *operands = sb_row(warp->rows, sb_op_source(op, 2));
    bool is_predicate = op->mode;
    sb_targets_set(&to, warp, op, lanes);
    from.space = SB_SPACE_GLOBAL;
    from.shared_variable = 0;
    sb_targets_of(warp, op, 1, op->memory.source_offset, from.addresses);
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++) {
        counts[lane] = pick32(is_predicate, pick32(operands[lane] == 0, size, 0), operands[lane]);
        is_too_large[lane] = counts[lane] > size;
    }
    SbLanes excessive = lanes & sb_row_lanes(is_too_large);
    if (excessive)
        return sb_fault_undefined(warp, sb_first_lane(excessive), op,
                                  "an asynchronous copy is to read more bytes than it writes");
    SbAccess write;
    sb_access_start(&write, warp, op, SB_ACCESS_ASYNC, (SbPayload){0});
    write.size = size;
    while (to.rest && sb_access_next(&write, &to)) {
        SB_NOTIFY(warp->device, on_access, &write);
        copy_lanes(&write, &from, counts);
    }
}
