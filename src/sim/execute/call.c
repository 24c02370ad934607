#include "sim/execute/call.h"

#include "sim/device/describe.h"
#include "sim/execute/lanes.h"
#include "sim/execute/load_store.h"

enum { DEEPEST_CALLS = 1024, STACK_ALIGNMENT = 32 };

static uint64_t stack_base(const SbWarp *warp, unsigned lane)
{
    return (uint64_t)lane * warp->grid->decoded->stack_size;
}

uint64_t sb_argument_offset(const SbWarp *warp, const SbOp *op, unsigned lane, SbSlot slot)
{
    return stack_base(warp, lane) + sb_lane_source(warp, op, 1, lane) + slot.offset;
}

static void copy_slot(SbWarp *warp, const SbOp *op, unsigned lane, uint64_t to, uint64_t from, uint32_t size)
{
    if (size > 0)
        sb_transfer(&(SbTransfer){warp, op, lane, &warp->local, &warp->local, to, from, .size = size});
}

static void fault(SbWarp *warp, const SbOp *op, unsigned lane, SbCause cause, const char *message)
{
    sb_fault_at(warp, lane, op, "call", (SbFinding){.cause = cause, .message = message});
}

static bool reserve_stack(SbWarp *warp, const SbOp *op, unsigned lane, uint64_t size)
{
    uint64_t top = warp->stack_tops[lane] + sb_align_up(size, STACK_ALIGNMENT);
    if (top > warp->grid->decoded->stack_size || (warp->frames[lane] && warp->frames[lane]->len >= DEEPEST_CALLS)) {
        fault(warp, op, lane, SB_CAUSE_ILLEGAL_ACCESS, "the thread's stack overflows");
        return false;
    }
    warp->stack_tops[lane] = top;
    return true;
}

void sb_alloca(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SB_EACH_LANE (lane, lanes) {
        uint32_t top = warp->stack_tops[lane];
        if (reserve_stack(warp, op, lane, sb_lane_source(warp, op, 0, lane)))
            sb_lane_set(warp->rows, op, 0, lane, top);
    }
}

/* Saves or restores the lane's values in the routine's rows. */
static void keep_rows(SbWarp *warp, unsigned lane, const SbRoutine *routine, uint64_t *saved, bool restore)
{
    const bool *is_wide = warp->grid->decoded->is_wide;
    for (SbRow row = routine->first_row; row < routine->end_row; row += 1 + is_wide[row], saved++) {
        size_t size = is_wide[row] ? 8 : 4;
        uint8_t *value = (uint8_t *)sb_row(warp->rows, row) + lane * size;
        memcpy(restore ? (void *)value : saved, restore ? (void *)saved : value, size);
    }
}

static void clear_frame(void *frame)
{
    g_free(((SbCallFrame *)frame)->saved_rows);
}

static GArray *frames_of(SbWarp *warp, unsigned lane)
{
    if (!warp->frames[lane]) {
        warp->frames[lane] = sb_pool_own(warp->grid->arena->pool, g_array_new(false, false, sizeof(SbCallFrame)),
                                         (GDestroyNotify)g_array_unref);
        g_array_set_clear_func(warp->frames[lane], clear_frame);
        warp->has_called |= sb_lane_bit(lane);
    }
    return warp->frames[lane];
}

static const SbRoutine *callee_of(const SbWarp *warp, const SbOp *op, unsigned lane)
{
    const SbDecodedKernel *decoded = warp->grid->decoded;
    uint64_t index = sb_lane_source(warp, op, 0, lane) - sb_window_base(SB_WINDOW_CODE);
    const SbRoutine *routine =
        index < warp->grid->module->image->module->function_count ? &decoded->routines[index] : NULL;
    bool fits = routine && routine->present && routine != decoded->kernel &&
                routine->signature.param_count == op->call->param_count &&
                routine->signature.result_count >= op->call->result_count;
    return fits ? routine : NULL;
}

static void enter(SbWarp *warp, const SbOp *op, unsigned lane, const SbRoutine *routine)
{
    GArray *frames = frames_of(warp, lane);
    SbCallFrame frame = {warp->pc - 1, routine, warp->stack_tops[lane], .place = sb_calling_place(warp, lane)};
    if (!op->in_toolkit)
        frame.place = sb_place_of(warp, lane, op);
    if (!reserve_stack(warp, op, lane, routine->frame_size))
        return;
    for (size_t i = 0; i < op->call->param_count; i++) {
        SbSlot from = op->call->params[i], to = routine->signature.params[i];
        copy_slot(warp, op, lane, stack_base(warp, lane) + frame.stack_top + to.offset,
                  sb_argument_offset(warp, op, lane, from), MIN(from.size, to.size));
    }
    for (size_t depth = frames->len; depth-- > 0 && !frame.saved_rows;)
        if (g_array_index(frames, SbCallFrame, depth).routine == routine) {
            frame.saved_rows = g_new(uint64_t, routine->end_row - routine->first_row);
            keep_rows(warp, lane, routine, frame.saved_rows, false);
            /* Every depth of a recursion would otherwise be a place of its own. */
            frame.place = g_array_index(frames, SbCallFrame, depth).place;
        }
    g_array_append_val(frames, frame);
    ((uint64_t *)sb_row(warp->rows, routine->frame))[lane] = frame.stack_top;
    warp->pcs[lane] = routine->entry;
    if (!frame.saved_rows)
        SB_NOTIFY(warp->device, on_call, warp, lane, routine);
}

void sb_call(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    sb_warp_jump(warp, lanes, warp->pc);
    SB_EACH_LANE (lane, lanes) {
        const SbRoutine *routine = callee_of(warp, op, lane);
        if (routine)
            enter(warp, op, lane, routine);
        else
            fault(warp, op, lane, SB_CAUSE_ILLEGAL_ACCESS, "the call goes to no function of that signature");
    }
}

void sb_return(SbWarp *warp, SbLanes lanes)
{
    sb_warp_jump(warp, lanes, warp->pc);
    SB_EACH_LANE (lane, lanes) {
        GArray *frames = warp->frames[lane];
        const SbCallFrame *frame = &g_array_index(frames, SbCallFrame, frames->len - 1);
        const SbOp *op = &warp->grid->decoded->ops[frame->call];
        if (frame->saved_rows)
            keep_rows(warp, lane, frame->routine, frame->saved_rows, true);
        for (size_t i = 0; i < op->call->result_count; i++) {
            SbSlot from = frame->routine->signature.results[i], to = op->call->results[i];
            copy_slot(warp, op, lane, sb_argument_offset(warp, op, lane, to),
                      stack_base(warp, lane) + frame->stack_top + from.offset, MIN(from.size, to.size));
        }
        warp->stack_tops[lane] = frame->stack_top;
        warp->pcs[lane] = frame->call + 1;
        g_array_set_size(frames, frames->len - 1);
    }
}
