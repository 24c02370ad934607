#include "sim/execute/load_store.h"

#include "sim/device/describe.h"
#include "sim/execute/address.h"
#include "sim/execute/lanes.h"
#include "sim/execute/mbarrier.h"

static SbPayload payload_of(const SbOp *op, unsigned operand)
{
    return (SbPayload){
        op->rows + operand, op->memory.element_count, op->memory.element_size, op->memory.is_signed, false, 0};
}

/* Whether the lanes' values, end to end, are just the register's row. */
static bool moves_one_row(const SbAccess *access)
{
    return access->payload.count == 1 && access->payload.size >= 4;
}

SB_HOT void sb_read(const SbAccess *access)
{
    SbValues values;
    SB_NOTIFY(access->warp->device, on_access, access);
    if (access->is_run && moves_one_row(access))
        return sb_row_copy(sb_row(access->warp->rows, access->payload.rows[0]),
                           access->region->data + access->offsets[0], access->size == 8);
    sb_access_read(access, access->region->data, values.bytes);
    sb_payload_scatter(access->payload, access->warp->rows, values.bytes, access->lanes);
}

void sb_load_payload(SbWarp *warp, const SbOp *op, SbTargets *targets, SbPayload payload)
{
    SbAccess access;
    sb_access_start(&access, warp, op, SB_ACCESS_READ, payload);
    while (targets->rest && sb_access_next(&access, targets))
        sb_read(&access);
}

static bool changes_memory(const SbAccess *access)
{
    SB_EACH_LANE (lane, access->lanes)
        if (memcmp(access->region->data + access->offsets[lane], access->values + lane * access->size, access->size) !=
            0)
            return true;
    return false;
}

SB_HOT void sb_write(SbAccess *access)
{
    SbSimDevice *device = access->warp->device;
    SbValues values;
    access->values = moves_one_row(access) ? sb_row(access->warp->rows, access->payload.rows[0]) : values.bytes;
    if (!moves_one_row(access))
        sb_payload_gather(access->payload, access->warp->rows, values.bytes);
    SB_NOTIFY(device, on_access, access);
    device->watching = device->watching && !changes_memory(access);
    device->progressed |= access->region->space == SB_SPACE_GLOBAL;
    if (access->is_run && moves_one_row(access))
        sb_row_copy(access->region->data + access->offsets[0], access->values, access->size == 8);
    else
        sb_access_write(access, access->region->data, access->values);
    access->values = NULL;
}

void sb_store_payload(SbWarp *warp, const SbOp *op, SbTargets *targets, SbPayload payload)
{
    SbAccess access;
    sb_access_start(&access, warp, op, SB_ACCESS_WRITE, payload);
    while (targets->rest && sb_access_next(&access, targets))
        sb_write(&access);
}

void sb_load(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbTargets targets;
    sb_targets_set(&targets, warp, op, lanes);
    sb_load_payload(warp, op, &targets, payload_of(op, 0));
    if (op->memory.strength != SB_PLAIN)
        sb_note_poll(warp, op);
}

void sb_store(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbTargets targets;
    sb_targets_set(&targets, warp, op, lanes);
    sb_store_payload(warp, op, &targets, payload_of(op, 1));
}

/* A 128-bit exchange, or compare-and-swap. Returns whether memory changed. */
static bool exchange_halves(SbAccess *access, unsigned lane)
{
    const SbOp *op = access->op;
    uint8_t *cell = access->region->data + access->offsets[lane];
    uint64_t old[2], expected[2], desired[2];
    memcpy(old, cell, sizeof old);
    for (unsigned half = 0; half < 2; half++) {
        expected[half] = op->memory.is_swap ? sb_lane_source(access->warp, op, 1 + half, lane) : old[half];
        desired[half] = sb_lane_source(access->warp, op, op->source_count - 2 + half, lane);
    }
    for (unsigned half = 0; half < 2; half++)
        sb_lane_set(access->warp->rows, op, half, lane, old[half]);
    if (memcmp(old, expected, sizeof old) == 0)
        memcpy(cell, desired, sizeof desired);
    else
        access->wrote &= ~sb_lane_bit(lane);
    return memcmp(old, cell, sizeof old) != 0;
}

/* Returns whether memory changed. */
static bool update_lane(SbAccess *access, unsigned lane)
{
    if (access->payload.count == 2)
        return exchange_halves(access, lane);
    const SbOp *op = access->op;
    SbWarp *warp = access->warp;
    SbType type = access->size == 2 ? SB_U16 : access->size == 4 ? SB_U32 : SB_U64;
    uint64_t mask = UINT64_MAX >> (64 - 8 * access->size);
    uint8_t *cell = access->region->data + access->offsets[lane];
    uint64_t old = sb_element_get(type, cell, 0), b = sb_lane_source(warp, op, 1, lane) & mask;
    uint64_t c = op->memory.is_swap ? sb_lane_source(warp, op, 2, lane) & mask : 0;
    uint64_t result = op->atomic[access->region->space == SB_SPACE_GLOBAL].apply(old, b, c) & mask;
    sb_element_set(type, cell, 0, result);
    sb_lane_set(warp->rows, op, 0, lane, old);
    if (op->memory.is_swap && old != b)
        access->wrote &= ~sb_lane_bit(lane);
    return result != old;
}

/* Returns whether memory changed. */
static bool update(SbAccess *access)
{
    SbSimDevice *device = access->warp->device;
    bool changed = false;
    access->wrote = access->lanes;
    access->first = sb_device_draw(device, SB_WARP_SIZE);
    access->stride = sb_device_draw(device, SB_WARP_SIZE) | 1;
    for (unsigned i = 0; i < SB_WARP_SIZE; i++) {
        unsigned lane = sb_update_lane(access, i);
        changed |= access->lanes & sb_lane_bit(lane) && update_lane(access, lane);
    }
    SB_NOTIFY(device, on_access, access);
    return changed;
}

void sb_update(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbSimDevice *device = warp->device;
    SbTargets targets;
    SbAccess access;
    bool changed = false;
    sb_targets_set(&targets, warp, op, lanes);
    sb_access_start(&access, warp, op, SB_ACCESS_UPDATE, payload_of(op, 0));
    while (sb_access_next(&access, &targets))
        changed |= update(&access);
    if (changed) {
        device->progressed = true;
        device->watching = false;
    } else {
        sb_note_poll(warp, op);
    }
}

/* PTX ISA, "st.async" and "red.async". */
void sb_store_async(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    bool reduces = op->kind == SB_OP_ATOMIC;
    SbTargets targets;
    SbAccess access;
    sb_targets_set(&targets, warp, op, 0);
    sb_access_start(&access, warp, op, reduces ? SB_ACCESS_UPDATE : SB_ACCESS_WRITE, payload_of(op, !reduces));
    SB_EACH_LANE (lane, lanes) {
        SbSpan mbarrier;
        targets.rest = sb_lane_bit(lane);
        if (!sb_access_next(&access, &targets) ||
            !sb_mbarrier_at(warp, op, lane, op->memory.space, sb_lane_source(warp, op, op->source_count - 1, lane),
                            &mbarrier))
            return;
        if (access.region->block != mbarrier.region->block || warp->block->cluster->size == 1)
            return sb_fault_undefined(warp, lane, op,
                                      "st.async and red.async need a cluster of several blocks, with the data and the "
                                      "mbarrier in the same one");
        access.channel = sb_mbarrier_channel(mbarrier);
        if (reduces)
            update(&access);
        else
            sb_write(&access);
        sb_mbarrier_signal(warp, op, lane, mbarrier, access.channel, SB_MBARRIER_COMPLETE, access.size);
    }
}

void sb_transfer(const SbTransfer *transfer)
{
    SbSimDevice *device = transfer->warp->device;
    uint8_t *to = transfer->to->data + transfer->to_offset;
    if (transfer->from) {
        const uint8_t *from = transfer->from->data + transfer->from_offset;
        device->watching = device->watching && memcmp(to, from, transfer->size) == 0;
        memmove(to, from, transfer->size);
    } else {
        memset(to, 0, transfer->size);
    }
    SB_NOTIFY(device, on_transfer, transfer);
}
