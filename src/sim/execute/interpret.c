#include "sim/execute/interpret.h"

#include "sim/device/describe.h"
#include "sim/execute/barrier.h"
#include "sim/execute/bulk_copy.h"
#include "sim/execute/call.h"
#include "sim/execute/cluster.h"
#include "sim/execute/collective.h"
#include "sim/execute/copy.h"
#include "sim/execute/dependent.h"
#include "sim/execute/heap.h"
#include "sim/execute/lanes.h"
#include "sim/execute/load_store.h"
#include "sim/execute/mbarrier.h"
#include "sim/execute/print.h"
#include "sim/execute/tensor_core.h"
#include "sim/execute/tensor_map.h"
#include "sim/execute/tensor_memory.h"
#include "sim/execute/texture.h"
#include "sim/execute/warpgroup.h"

enum { NANOSECONDS_PER_STEP = 16 };

SB_INLINE uint32_t lowest_pc(const SbWarp *warp, SbLanes lanes)
{
    uint32_t lowest = UINT32_MAX;
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++) {
        uint32_t pc = warp->pcs[lane] | -(uint32_t)((lanes & sb_lane_bits[lane]) == 0);
        lowest = MIN(lowest, pc);
    }
    return lowest;
}

/* False if no lane is due. */
SB_HOT static bool choose_lanes(SbWarp *warp)
{
    if (warp->active)
        sb_warp_jump(warp, warp->active, warp->pc);
    SbLanes due = warp->ready & ~warp->deferred, lanes = 0;
    if (!due)
        return false;
    uint32_t pc = lowest_pc(warp, due);
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
        lanes |= sb_lane_bits[lane] & -(uint32_t)(warp->pcs[lane] == pc);
    warp->pc = pc;
    warp->active = lanes & due;
    warp->ready &= ~warp->active;
    warp->reschedule_pc = due & ~lanes ? lowest_pc(warp, due & ~lanes) : UINT32_MAX;
    return true;
}

static void compute(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    void *results[SB_MOST_DESTINATIONS + 1] = {NULL};
    const void *sources[SB_MOST_SOURCES + 1];
    unsigned count = op->destination_count;
    for (unsigned i = 0; i < op->source_count; i++)
        sources[i] = sb_row(warp->rows, op->rows[count + i]);
    if (lanes == warp->live) {
        for (unsigned i = 0; i < count; i++)
            results[i] = sb_row(warp->rows, op->rows[i]);
        op->form->execute(op->form, results, sources);
        return;
    }
    _Alignas(32) uint64_t scratch[SB_MOST_DESTINATIONS + 1][SB_WARP_SIZE];
    for (unsigned i = 0; i < count; i++)
        results[i] = scratch[i];
    op->form->execute(op->form, results, sources);
    for (unsigned i = 0; i < count; i++)
        sb_row_merge(sb_row(warp->rows, op->rows[i]), scratch[i], sb_op_is_wide(op, i), lanes);
}

SB_INLINE void compute_simple(uint8_t *rows, const SbOp *op)
{
    void *results[] = {sb_row(rows, op->simple[0]), NULL};
    const void *sources[] = {sb_row(rows, op->simple[1]), sb_row(rows, op->simple[2]), sb_row(rows, op->simple[3])};
    op->form->execute(op->form, results, sources);
}

SB_INLINE void broadcast(SbWarp *warp, const SbOp *op, SbLanes lanes, uint64_t value)
{
    void *row = sb_row(warp->rows, op->rows[0]);
    if (lanes != warp->live) {
        SB_EACH_LANE (lane, lanes)
            sb_lane_set(warp->rows, op, 0, lane, value);
    } else if (sb_op_is_wide(op, 0)) {
#pragma GCC unroll 8
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            ((uint64_t *)row)[lane] = value;
    } else {
#pragma GCC unroll 4
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            ((uint32_t *)row)[lane] = value;
    }
}

SB_INLINE void load_parameter(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    const SbRegion *params = &warp->grid->params;
    const SbMemoryUse *use = &op->memory;
    if (use->offset >= params->size || use->element_size > params->size - use->offset)
        return sb_load(warp, op, lanes);
    uint32_t halves[2] = {0};
    memcpy(halves, params->data + use->offset, sizeof *halves);
    if (use->element_size == 8)
        memcpy(halves + 1, params->data + use->offset + sizeof *halves, sizeof *halves);
    broadcast(warp, op, lanes, (uint64_t)halves[1] << 32 | halves[0]);
}

static bool spins(SbWarp *warp, const SbOp *op)
{
    if (warp->waiting <= op->target && --warp->spin_budget > 0 && !warp->device->watching)
        return false;
    warp->waiting = 0;
    warp->spin_budget = SB_SPIN_LIMIT;
    return true;
}

/* `warp->pc` is already past the branch. */
SB_INLINE void branch(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    if (op->target < warp->pc && spins(warp, op)) {
        sb_warp_jump(warp, lanes, op->target);
        warp->deferred |= lanes;
    } else if (lanes == warp->active) {
        warp->pc = op->target;
    } else if (op->join && sb_device_draw(warp->device, 2)) {
        sb_warp_jump(warp, warp->active & ~lanes, warp->pc);
        warp->pc = op->target;
        warp->reschedule_pc = op->join;
    } else {
        sb_warp_jump(warp, lanes, op->target);
    }
}

static void fault(SbWarp *warp, const SbOp *op, SbLanes lanes, SbFinding finding)
{
    sb_fault_at(warp, sb_first_lane(lanes), op, "reached", finding);
}

static void branch_by_table(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SB_EACH_LANE (lane, lanes) {
        uint64_t index = sb_lane_source(warp, op, 0, lane);
        if (index < op->target)
            sb_warp_jump(warp, sb_lane_bit(lane), op->table[index]);
        else
            fault(warp, op, sb_lane_bit(lane),
                  (SbFinding){.cause = SB_CAUSE_ILLEGAL_ACCESS, .message = "a branch's index lies outside its table"});
    }
}

static void leave(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbBlock *block = warp->block;
    block->exit = op;
    block->exit_thread = sb_thread_of(warp, sb_first_lane(lanes));
    warp->live &= ~lanes;
    warp->active &= ~lanes;
    warp->reschedule_pc = 0;
    warp->device->progressed = true;
    warp->device->watching = false;
    block->live_warps -= !warp->live;
    if (warp->at_collective)
        sb_collective_settle(warp, false);
    sb_barrier_after_exit(warp);
    sb_cluster_after_exit(warp, lanes);
    if (block->live_warps == 0 && block->tensor_memory)
        sb_tensor_check_freed(warp, sb_first_lane(lanes));
}

static void trap(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    const SbDecodedKernel *decoded = warp->grid->decoded;
    bool lacks_grid = decoded->syncs_grid && !warp->grid->launch->cooperative;
    fault(warp, op, lanes,
          (SbFinding){.cause = SB_CAUSE_ASSERT,
                      .message = "the kernel executed a trap",
                      .repair = lacks_grid ? "grid.sync() traps unless the launch has `cooperative: true`" : NULL});
}

/* For operations that each thread issues by itself. */
static void for_each_lane(void (*issue)(SbWarp *, const SbOp *, unsigned), SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SB_EACH_LANE (lane, lanes)
        if (warp->device->state.status == SB_RUNNING)
            issue(warp, op, lane);
}

static void execute(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    switch (op->kind) {
    case SB_OP_COMPUTE:
        return compute(warp, op, lanes);
    case SB_OP_PARAMETER:
        return load_parameter(warp, op, lanes);
    case SB_OP_LOAD:
        return sb_load(warp, op, lanes);
    case SB_OP_STORE:
        return (op->memory.is_async ? sb_store_async : sb_store)(warp, op, lanes);
    case SB_OP_ATOMIC:
        return (op->memory.is_async ? sb_store_async : sb_update)(warp, op, lanes);
    case SB_OP_FENCE:
        return sb_notify_sync(SB_SYNC_FENCE, warp, op, lanes, 0);
    case SB_OP_SPECIAL_FENCE:
        return sb_notify_sync(SB_SYNC_SPECIAL_FENCE, warp, op, lanes, 0);
    case SB_OP_COPY:
        return sb_copy(warp, op, lanes);
    case SB_OP_COPY_COMMIT:
        return sb_notify_sync(SB_SYNC_COMMIT_COPIES, warp, op, lanes, 0);
    case SB_OP_COPY_WAIT:
        return sb_notify_sync(SB_SYNC_AWAIT_COPIES, warp, op, lanes, op->target);
    case SB_OP_BULK_COPY:
        return for_each_lane(sb_bulk_copy, warp, op, lanes);
    case SB_OP_BULK_COMMIT:
        return for_each_lane(sb_bulk_commit, warp, op, lanes);
    case SB_OP_BULK_WAIT:
        return for_each_lane(sb_bulk_wait, warp, op, lanes);
    case SB_OP_BULK_FILL:
        return for_each_lane(sb_bulk_fill, warp, op, lanes);
    case SB_OP_MAP_UPDATE:
        return for_each_lane(sb_tensor_map_update, warp, op, lanes);
    case SB_OP_TEXTURE:
        return for_each_lane(sb_texture, warp, op, lanes);
    case SB_OP_WGMMA:
        return sb_wgmma(warp, op, lanes);
    case SB_OP_WGMMA_FENCE:
        /* It matters only to the checker of registers, which sees every operation. */
        return;
    case SB_OP_WGMMA_COMMIT:
        return sb_wgmma_commit(warp);
    case SB_OP_WGMMA_WAIT:
        return sb_wgmma_wait(warp, op, lanes);
    case SB_OP_SET_REGISTERS:
        return sb_set_register_count(warp, op, lanes);
    case SB_OP_TENSOR_ALLOCATE:
        return sb_tensor_allocate(warp, op, lanes);
    case SB_OP_TENSOR_FREE:
        return sb_tensor_free(warp, op, lanes);
    case SB_OP_TENSOR_RELINQUISH:
        return sb_tensor_relinquish(warp->block);
    case SB_OP_TENSOR_MOVE:
        return sb_tensor_move(warp, op, lanes);
    case SB_OP_TENSOR_WAIT:
        return sb_tensor_wait(warp, op, lanes);
    case SB_OP_TENSOR_CORE:
        return for_each_lane(sb_tensor_core, warp, op, lanes);
    case SB_OP_TENSOR_COMMIT:
        return for_each_lane(sb_tensor_commit, warp, op, lanes);
    case SB_OP_CLUSTER_ARRIVE:
        return sb_cluster_arrive(warp, op, lanes);
    case SB_OP_CLUSTER_WAIT:
        return sb_cluster_wait(warp, op, lanes);
    case SB_OP_CLUSTER_CANCEL:
        return for_each_lane(sb_cluster_cancel, warp, op, lanes);
    case SB_OP_GRID_TRIGGER:
        return sb_trigger_dependent(warp->block);
    case SB_OP_GRID_WAIT:
        return sb_await_prerequisite(warp, op, lanes);
    case SB_OP_MBARRIER:
        return sb_mbarrier(warp, op, lanes);
    case SB_OP_BARRIER:
        return sb_barrier_arrive(warp, op, lanes);
    case SB_OP_SYNC_WARP:
    case SB_OP_SHUFFLE:
    case SB_OP_VOTE:
    case SB_OP_MATCH:
    case SB_OP_REDUX:
    case SB_OP_ELECT:
    case SB_OP_MATRIX:
        return sb_collective_arrive(warp, op, lanes);
    case SB_OP_ACTIVE_MASK:
        return broadcast(warp, op, lanes, lanes);
    case SB_OP_CLOCK:
        return broadcast(warp, op, lanes, warp->device->state.steps * NANOSECONDS_PER_STEP >> op->mode);
    case SB_OP_BRANCH:
        return branch(warp, op, lanes);
    case SB_OP_BRANCH_TABLE:
        return branch_by_table(warp, op, lanes);
    case SB_OP_CALL:
        return sb_call(warp, op, lanes);
    case SB_OP_RETURN:
        return sb_return(warp, lanes);
    case SB_OP_ALLOCA:
        return sb_alloca(warp, op, lanes);
    case SB_OP_MALLOC:
        return for_each_lane(sb_heap_allocate, warp, op, lanes);
    case SB_OP_FREE:
        return for_each_lane(sb_heap_free, warp, op, lanes);
    case SB_OP_PRINTF:
        return sb_print(warp, op, lanes);
    case SB_OP_ASSERT:
        return sb_fail_assertion(warp, op, lanes);
    case SB_OP_EXIT:
        return leave(warp, op, lanes);
    case SB_OP_TRAP:
        return trap(warp, op, lanes);
    case SB_OP_UNSUPPORTED:
        return sb_fault_unsupported(warp, sb_first_lane(lanes), op, op->unsupported);
    }
}

SB_HOT SbYield sb_warp_run(SbWarp *warp, uint32_t budget)
{
    SbSimDevice *device = warp->device;
    const SbOp *ops = warp->grid->decoded->ops;
    for (;; budget--) {
        if (warp->pc >= warp->reschedule_pc && (!(warp->active | warp->ready) || !choose_lanes(warp))) {
            warp->deferred = warp->reschedule_pc = 0;
            return warp->ready ? SB_YIELD_SPINNING : SB_YIELD_BLOCKED;
        }
        if (budget == 0 || device->state.status != SB_RUNNING)
            return SB_YIELD_PREEMPTED;
        uint32_t pc = warp->pc++;
        const SbOp *op = &ops[pc];
        SbLanes lanes = warp->active;
        if (op->straight && lanes == warp->live && !warp->traced) {
            uint32_t count = MIN(op->straight, budget);
            uint8_t *rows = warp->rows;
            warp->pc = pc + count;
            device->state.steps += count;
            budget -= count - 1;
            for (const SbOp *end = op + count; op < end; op++)
                compute_simple(rows, op);
            continue;
        }
        device->state.steps++;
        if (op->guard)
            lanes &= sb_row_lanes(sb_row(warp->rows, op->guard)) ^ -(SbLanes)op->guard_negated;
        if (warp->traced)
            SB_NOTIFY(device, on_operation, warp, op, lanes);
        if (!lanes)
            continue;
        if (op->is_simple && lanes == warp->live) {
            compute_simple(warp->rows, op);
            continue;
        }
        if (op->kind == SB_OP_COMPUTE) {
            compute(warp, op, lanes);
            continue;
        }
        warp->grid->executed[pc] = true;
        /* The commonest kinds do not pay for the large frame of `execute`. */
        if (op->ends_slice && device->sharing)
            sb_state_abandon(&device->state);
        else if (op->kind == SB_OP_BRANCH)
            branch(warp, op, lanes);
        else if (op->kind == SB_OP_LOAD)
            sb_load(warp, op, lanes);
        else if (op->kind == SB_OP_BARRIER)
            sb_barrier_arrive(warp, op, lanes);
        else if (op->kind == SB_OP_PARAMETER)
            load_parameter(warp, op, lanes);
        else
            execute(warp, op, lanes);
        /* What other threads can see between two of these matters most, so the turn often ends there. */
        if (op->memory.strength != SB_PLAIN && sb_device_draw(device, 4) == 0)
            budget = 1;
    }
}
