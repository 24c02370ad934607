#include "gpu/backend/steps.h"

#include "model/length.h"

static uint64_t blocks_to_fill(const SbGpu *gpu, uint64_t size)
{
    enum { BLOCK_BYTES = 8 * SB_FILL_THREADS, BLOCKS_PER_SM = 8 };
    return MIN(size / BLOCK_BYTES + 1, (uint64_t)BLOCKS_PER_SM * gpu->device.sm_count);
}

bool sb_step_enqueue(SbGpu *gpu, const SbCell *cell, const SbBuffers *buffers, const SbCellStep *step, GError **error)
{
    SbAddress to = sb_buffers_resolve(buffers, step->to);
    if (step->size == 0)
        return true;
    if (step->is_copy)
        return sb_gpu_memory.copy(gpu, to, sb_buffers_resolve(buffers, step->from), step->size, error);
    SbFillArguments arguments = {
        to, step->size, sb_pattern_word(sb_pattern_constant(cell->buffers[step->to.buffer].type, step->value), 0)};
    return sb_gpu_launch(gpu, gpu->fill, blocks_to_fill(gpu, step->size), 1, SB_FILL_THREADS, &arguments, error);
}

static bool is_cut(const SbBuffer *buffer)
{
    return buffer->output_count > 0 && buffer->length.each > 0;
}

uint32_t sb_cut_count(const SbCell *cell)
{
    uint32_t count = 0;
    for (size_t i = 0; i < cell->buffer_count; i++)
        count += is_cut(&cell->buffers[i]);
    return count;
}

bool sb_cuts_enqueue(SbGpu *gpu, const SbCell *cell, const SbBuffers *buffers, const uint64_t *excesses, GError **error)
{
    for (uint32_t i = 0; i < cell->buffer_count; i++) {
        const SbBuffer *output = &cell->buffers[i];
        const SbLength *length = &output->length;
        if (!is_cut(output))
            continue;
        const SbTypeInfo *type = sb_type_info(cell->buffers[length->buffer].type);
        SbPointer start = {.buffer = i, .byte_offset = (int64_t)sb_output_start(output)};
        SbPointer holder = {.buffer = length->buffer, .byte_offset = (int64_t)(length->index * type->size)};
        SbCutArguments arguments = {
            .address = sb_buffers_resolve(buffers, start),
            .size = sb_output_size(output),
            .unit = length->each * sb_type_info(output->type)->size,
            .length = sb_buffers_resolve(buffers, holder),
            .length_size = type->size,
            .most = MIN(output->output_count / length->each, UINT64_MAX >> (64 - 8 * type->size + type->is_signed)),
            .excess = (uintptr_t)&excesses[i],
        };
        if (!sb_gpu_launch(gpu, gpu->cut, blocks_to_fill(gpu, arguments.size), 1, SB_FILL_THREADS, &arguments, error))
            return false;
    }
    return true;
}

void sb_cuts_report(const SbCell *cell, uint64_t *excesses, SbOutcome *outcome)
{
    for (size_t i = 0; excesses && i < cell->buffer_count; i++)
        if (excesses[i]) {
            SbFinding fault = sb_length_fault(outcome->pool, cell, &cell->buffers[i], excesses[i]);
            sb_findings_add(outcome->pool, &outcome->findings, &fault);
            excesses[i] = 0;
        }
}
