/* The pointers to other buffers that a buffer holds. */
#include <inttypes.h>

#include "experiment/plan/scope.h"

enum { POINTER_SIZE = 8 };

static bool plan_held_pointer(SbCellScope *scope, const SbHeldPointerSpec *spec, const SbCell *cell, SbBuffer *holder)
{
    uint64_t next = holder->pointer_count ? holder->pointers[holder->pointer_count - 1].offset + POINTER_SIZE : 0;
    uint64_t offset = next;
    SbArgument target = {0};
    if (!sb_scope_count(scope, spec->offset, "the offset of a pointer", 0, INT64_MAX, &offset) ||
        !sb_plan_pointer(scope, spec->target, cell, &target))
        return false;
    bool is_compared =
        offset < sb_output_start(holder) + sb_output_size(holder) && sb_output_start(holder) < offset + POINTER_SIZE;
    const char *problem = offset % POINTER_SIZE                            ? "that is no multiple of 8"
                          : offset < next                                  ? "the offsets must ascend"
                          : offset + POINTER_SIZE > sb_buffer_size(holder) ? "that is past its end"
                          : is_compared ? "that is in its output, and addresses differ between runs"
                                        : NULL;
    if (problem)
        return sb_fail(scope->error, spec->target->at, "%s cannot hold a pointer at byte %" PRIu64 ": %s", holder->name,
                       offset, problem);
    *SB_APPEND(scope->pool, holder->pointers, holder->pointer_count) =
        (SbHeldPointer){offset, target.buffer, target.byte_offset};
    return true;
}

bool sb_plan_held_pointers(SbCellScope *scope, SbCell *cell)
{
    for (size_t i = 0; i < cell->buffer_count; i++) {
        const SbBufferSpec *spec = &scope->variant->buffers[i];
        for (size_t k = 0; k < spec->pointer_count; k++)
            if (!plan_held_pointer(scope, &spec->pointers[k], cell, &cell->buffers[i]))
                return false;
    }
    return true;
}
