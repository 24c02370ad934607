/* What execute/slices.h needs to know of a kernel. */
#include "sim/decode/decoder.h"
#include "sim/decode/special.h"

/* False for whatever lets a block learn of the others or of the schedule, or uses more of the device than its memory.
 */
static bool keeps_to_itself(const SbOp *op)
{
    switch (op->kind) {
    case SB_OP_LOAD:
    case SB_OP_STORE:
        return op->memory.strength == SB_PLAIN || op->memory.is_async;
    case SB_OP_FENCE:
        return op->memory.scope < SB_SCOPE_DEVICE;
    case SB_OP_BULK_COPY:
        return !op->bulk->reduces;
    case SB_OP_ATOMIC:
    case SB_OP_MAP_UPDATE:
    case SB_OP_TEXTURE:
    case SB_OP_CLUSTER_CANCEL:
    case SB_OP_CLOCK:
    case SB_OP_MALLOC:
    case SB_OP_FREE:
    case SB_OP_PRINTF:
        return false;
    default:
        return true;
    }
}

/* Roughly, against an operation that only computes. */
static uint32_t cost_of(const SbOp *op)
{
    switch (op->kind) {
    case SB_OP_LOAD:
    case SB_OP_STORE:
        return 4;
    case SB_OP_MATRIX:
    case SB_OP_COPY:
        return 16;
    case SB_OP_WGMMA:
    case SB_OP_BULK_COPY:
    case SB_OP_TENSOR_CORE:
        return 1024;
    default:
        return 1;
    }
}

void sb_assess_independence(SbDecodedKernel *decoded)
{
    uint64_t cost = 0;
    for (size_t i = 0; i < decoded->op_count; i++) {
        SbOp *op = &decoded->ops[i];
        op->ends_slice = !keeps_to_itself(op);
        decoded->has_loops |= op->kind == SB_OP_BRANCH && op->target <= i;
        cost += cost_of(op);
    }
    for (size_t i = 0; i < decoded->preset_count; i++)
        decoded->reads_sm_id |= decoded->presets[i].special == SB_SREG_SMID;
    decoded->step_cost = (uint32_t)MAX((cost + decoded->op_count / 2) / MAX(decoded->op_count, 1), 1);
}
