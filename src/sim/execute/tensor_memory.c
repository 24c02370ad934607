#include "sim/execute/tensor_memory.h"

#include "sim/device/describe.h"
#include "sim/execute/address.h"
#include "sim/execute/lanes.h"
#include "sim/execute/load_store.h"

enum { UNIT = 32, CELL = sizeof(uint32_t) };

static const char unallocated[] = "tensor memory is accessed that is not allocated";

static uint32_t units_of(uint32_t first_column, uint32_t columns)
{
    return ((1u << columns / UNIT) - 1) << first_column / UNIT;
}

static bool is_allocated(const SbTensorMemory *memory, uint32_t column)
{
    return column < SB_TMEM_COLUMNS && memory->allocated >> column / UNIT & 1;
}

bool sb_tensor_cells(const SbSpanAccess *access, SbBlock *block, uint32_t first, uint32_t count, SbSpan *span)
{
    for (uint32_t column = first / SB_TMEM_LANES; column * SB_TMEM_LANES < first + count;
         column = (column | (UNIT - 1)) + 1)
        if (!is_allocated(block->tensor_memory, column)) {
            sb_fault_undefined(access->warp, access->lane, access->op, unallocated);
            return false;
        }
    *span = (SbSpan){&block->tensor_memory->region, (uint64_t)first * CELL, count * CELL};
    return true;
}

/* PTX ISA, "tcgen05.alloc". Each block has a tensor memory of its own, so the two of a pair get the same address. */
void sb_tensor_allocate(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbTensorMemory *memory = warp->block->tensor_memory;
    unsigned lane = sb_first_lane(lanes);
    uint32_t columns = sb_lane_source(warp, op, 1, lane), first = 0;
    if (columns < UNIT || columns > SB_TMEM_COLUMNS || (columns & (columns - 1)))
        return sb_fault_undefined(warp, lane, op,
                                  "tensor memory is allocated in powers of two, from 32 to 512 columns");
    if (columns > memory->largest)
        return sb_fault_undefined(warp, lane, op,
                                  memory->largest
                                      ? "an allocation of tensor memory is larger than the block's one before it"
                                      : "a block allocates tensor memory after it has given up the right to");
    while (first < SB_TMEM_COLUMNS && memory->allocated & units_of(first, columns))
        first += columns;
    if (first == SB_TMEM_COLUMNS)
        return sb_warp_retry(warp, lanes);
    memory->allocated |= units_of(first, columns);
    memory->sizes[first / UNIT] = memory->largest = columns;
    memory->allocation = op;
    sb_lane_set(warp->rows, op, 0, lane, first);
    SbTargets targets;
    SbAccess store = {warp, op, .kind = SB_ACCESS_WRITE, .size = CELL, .payload = {op->rows, 1, .size = CELL}};
    sb_targets_set(&targets, warp, op, sb_lane_bit(lane));
    if (sb_access_next(&store, &targets))
        sb_write(&store);
}

/* The next owner may write the columns at once, so to the checkers this does. */
void sb_tensor_free(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbTensorMemory *memory = warp->block->tensor_memory;
    unsigned lane = sb_first_lane(lanes);
    uint32_t first = sb_lane_source(warp, op, 0, lane), columns = sb_lane_source(warp, op, 1, lane);
    if (!is_allocated(memory, first) || first % UNIT != 0 || columns == 0 || memory->sizes[first / UNIT] != columns)
        return sb_fault_undefined(warp, lane, op,
                                  "the address and the columns that are freed are not those of an allocation");
    SbSpan span = {&memory->region, (uint64_t)first * SB_TMEM_LANES * CELL, columns * SB_TMEM_LANES * CELL};
    SbSpanAccess write = {warp, op, lane, SB_ACCESS_WRITE, .spans = &span, .count = 1};
    SB_NOTIFY(warp->device, on_spans, &write);
    memory->allocated &= ~units_of(first, columns);
    memory->sizes[first / UNIT] = 0;
    warp->device->watching = false;
}

void sb_tensor_relinquish(SbBlock *block)
{
    block->tensor_memory->largest = 0;
}

void sb_tensor_check_freed(const SbWarp *warp, unsigned lane)
{
    const SbTensorMemory *memory = warp->block->tensor_memory;
    if (memory->allocated)
        sb_fault_undefined(warp, lane, memory->allocation, "a block exits without having freed its tensor memory");
}

static SbChannel channel_of(const SbWarp *warp, bool stores)
{
    return (SbChannel){stores ? SB_CHANNEL_TENSOR_STORES : SB_CHANNEL_TENSOR_LOADS, .index = warp->index};
}

/* Sets the offsets for one half of one register. Returns NULL, or what is wrong. PTX ISA, "Access restrictions". */
static const char *locate(SbAccess *access, SbTmemPlace base, unsigned index, unsigned half)
{
    const SbWarp *warp = access->warp;
    SB_EACH_LANE (lane, access->lanes) {
        SbTmemPlace offset = sb_tmem_offset(access->op->tensor_move, access->op->target, lane, index, half);
        uint32_t row = base.lane + offset.lane, column = base.column + offset.column;
        if (row / SB_TMEM_WARP_LANES != warp->index % SB_WARPGROUP_SIZE)
            return "a warp can access only its own 32 lanes of tensor memory, from 32 * (its number % 4) on";
        if (!is_allocated(warp->block->tensor_memory, column))
            return unallocated;
        access->offsets[lane] = ((uint64_t)column * SB_TMEM_LANES + row) * CELL;
    }
    return NULL;
}

void sb_tensor_move(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    const SbTmemOp *move = op->tensor_move;
    unsigned first = sb_first_lane(lanes);
    uint32_t address = sb_lane_source(warp, op, 0, first);
    SB_EACH_LANE (lane, lanes)
        if (sb_lane_source(warp, op, 0, lane) != address)
            return sb_fault_undefined(warp, lane, op,
                                      "the threads of a warp give different addresses of tensor memory");
    SbAccess access = {warp,
                       op,
                       &warp->block->tensor_memory->region,
                       move->stores ? SB_ACCESS_WRITE : SB_ACCESS_READ,
                       lanes,
                       .size = move->packed ? CELL / 2 : CELL,
                       .proxy = SB_PROXY_TENSOR_MEMORY,
                       .channel = channel_of(warp, move->stores)};
    for (unsigned index = 0; index < move->register_count; index++)
        for (unsigned half = 0; half <= move->packed; half++) {
            const char *problem = locate(&access, sb_tmem_place(address), index, half);
            if (problem)
                return sb_fault_undefined(warp, first, op, problem);
            access.payload = (SbPayload){op->rows + move->stores + index, 1, access.size, .is_part = move->packed,
                                         .position = half * access.size};
            if (move->stores)
                sb_write(&access);
            else
                sb_read(&access);
        }
}

void sb_tensor_wait(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    sb_notify_await(warp, op, lanes, channel_of(warp, op->mode));
}
