/* What a run does to its buffers between launches and after them, while no grid is running. */
#include "model/length.h"
#include "model/poison.h"
#include "sim/run.h"
#include "sim/taint/influence.h"
#include "sim/taint/undefined.h"
#include "sim/taint/undefined_host.h"

/* A fill does not count as the run's write: an output that only it touches has not been tested. */
static bool prepare_write(SbRegion *region)
{
    bool was_written = region->was_written, is_ready = region->data && sb_region_prepare_write(region);
    region->was_written = was_written;
    return is_ready;
}

static void fill(const SbCellRun *run, SbRegion *region, uint64_t offset, uint64_t size, uint64_t value)
{
    if (size == 0 || !prepare_write(region))
        return;
    sb_pattern_fill(sb_pattern_constant(region->buffer->type, value), region->data + offset, size);
    if (run->request.checks)
        sb_undefined_define(run->undefined, region, offset, size);
    if (run->influence.state)
        sb_influence_copy(run->influence, region, offset, NULL, 0, size);
}

static void copy(const SbCellRun *run, const SbCellStep *step)
{
    SbRegion *to = run->buffers[step->to.buffer], *from = run->buffers[step->from.buffer];
    uint64_t to_offset = step->to.byte_offset, from_offset = step->from.byte_offset;
    if (step->size == 0 || !from->data || !prepare_write(to))
        return;
    memcpy(to->data + to_offset, from->data + from_offset, step->size);
    run->written[step->to.buffer] |= run->written[step->from.buffer];
    run->executed->wrote_output |= run->written[step->to.buffer] && to->buffer->output_count > 0;
    if (run->request.checks)
        sb_undefined_copy_at(run->undefined, to, to_offset, from, from_offset, step->size, step->at);
    if (run->influence.state)
        sb_influence_copy(run->influence, to, to_offset, from, from_offset, step->size);
}

void sb_run_steps(SbCellRun *run, SbCellSteps steps)
{
    for (size_t i = 0; i < steps.count && run->device->state.status == SB_RUNNING; i++) {
        const SbCellStep *step = &steps.items[i];
        if (step->is_copy)
            copy(run, step);
        else
            fill(run, run->buffers[step->to.buffer], step->to.byte_offset, step->size, step->value);
    }
}

/* Returns the number of valid elements. An undefined length counts as 0, since it is reported as what it is. */
static uint64_t cut_to_length(const SbCellRun *run, SbRegion *output)
{
    const SbCell *cell = run->decoded->cell;
    const SbBuffer *buffer = output->buffer;
    SbRegion *holder = run->buffers[buffer->length.buffer];
    unsigned size = sb_type_info(buffer->type)->size, length_size = sb_type_info(holder->buffer->type)->size;
    bool is_defined =
        holder->data && !(run->request.checks && !run->request.replayed &&
                          sb_undefined_any(run->undefined, holder, buffer->length.index * length_size, length_size));
    uint64_t bits = is_defined ? sb_element_get(holder->buffer->type, holder->data, buffer->length.index) : 0, count;
    if (!sb_length_elements(cell, buffer, bits, &count)) {
        SbFinding fault = sb_length_fault(run->device->state.pool, cell, buffer, bits);
        sb_state_fault(&run->device->state, &fault);
        return 0;
    }
    fill(run, output, sb_output_start(buffer) + count * size, (buffer->output_count - count) * size, 0);
    return count;
}

void sb_run_finish_outputs(SbCellRun *run)
{
    const SbCell *cell = run->decoded->cell;
    for (size_t i = 0; i < cell->buffer_count && run->device->state.status == SB_RUNNING; i++) {
        const SbBuffer *buffer = &cell->buffers[i];
        uint64_t count = buffer->output_count;
        if (count > 0 && buffer->length.each)
            count = cut_to_length(run, run->buffers[i]);
        if (count > 0 && run->request.checks && !run->request.replayed)
            sb_undefined_check_output(run->undefined, run->buffers[i], count);
    }
}
