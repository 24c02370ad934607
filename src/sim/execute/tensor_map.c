#include "sim/execute/tensor_map.h"

#include "sim/device/checker.h"
#include "sim/device/describe.h"
#include "sim/execute/address.h"

bool sb_tensor_map_read(SbSpanAccess access, uint64_t address, SbTensorMap *map, uint64_t *base)
{
    uint64_t window = address >> SB_WINDOW_BITS;
    if (window == SB_WINDOW_SHARED || window == SB_WINDOW_LOCAL) {
        sb_fault_at(access.warp, access.lane, access.op, "reached",
                    (SbFinding){.cause = SB_CAUSE_ILLEGAL_ACCESS,
                                .message = "a tensor map has to lie in global, constant or parameter memory",
                                .repair = "declare the parameter `const __grid_constant__`, so that it is not copied"});
        return false;
    }
    SbSpan span;
    if (!sb_span_at(&access, SB_SPACE_GENERIC, 0, address, SB_TENSOR_MAP_SIZE, SB_TENSOR_MAP_ALIGNMENT, &span))
        return false;
    access.proxy = SB_PROXY_TENSOR_MAP;
    access.spans = &span;
    access.count = 1;
    SB_NOTIFY(access.warp->device, on_spans, &access);
    const char *problem = sb_tensor_map_decode(sb_span_data(span), map, base);
    if (problem == sb_unsupported_swizzle)
        sb_fault_unsupported(access.warp, access.lane, access.op, problem);
    else if (problem)
        sb_fault_undefined(access.warp, access.lane, access.op, problem);
    return !problem;
}

/* PTX ISA, "tensormap.replace": it is a weak access to the whole map. */
void sb_tensor_map_update(SbWarp *warp, const SbOp *op, unsigned lane)
{
    SbSpan span;
    SbSpanAccess write = {warp, op, lane, SB_ACCESS_WRITE, .spans = &span, .count = 1};
    if (!sb_span_at(&write, op->memory.space, op->memory.shared_variable, sb_own_address(warp, op, 0, lane),
                    SB_TENSOR_MAP_SIZE, 1, &span))
        return;
    uint8_t bytes[SB_TENSOR_MAP_SIZE];
    memcpy(bytes, sb_span_data(span), sizeof bytes);
    const char *problem = sb_tensor_map_replace(bytes, op->mode, op->target, sb_lane_source(warp, op, 1, lane));
    if (problem)
        return sb_fault_undefined(warp, lane, op, problem);
    write.keeps_values = memcmp(bytes, sb_span_data(span), sizeof bytes) == 0;
    SB_NOTIFY(warp->device, on_spans, &write);
    memcpy(sb_span_data(span), bytes, sizeof bytes);
    warp->device->watching &= write.keeps_values;
}
