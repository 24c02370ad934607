#include "model/job.h"

SbCoordinates sb_cell_coordinates(const SbCell *cell)
{
    return (SbCoordinates){.block = cell->block, .arch = cell->arch, .sweep = cell->sweep};
}

const SbCell *sb_first_cell(const SbJob *job)
{
    const SbCell *cell = job->cells;
    while (cell->skipped)
        cell++;
    return cell;
}

SbCell *sb_job_next_cell(const SbJob *job, size_t *position)
{
    while (*position < job->cell_count && job->cells[*position].skipped)
        ++*position;
    size_t index = (*position)++;
    return index < job->cell_count ? &job->cells[index] : index == job->cell_count ? job->reference : NULL;
}

static bool is_argument(const SbLaunch *launch, uint32_t buffer)
{
    bool reaches = false;
    for (size_t i = 0; i < launch->pointer_count; i++)
        reaches |= launch->pointers[i].buffer == buffer;
    for (size_t i = 0; i < launch->map_count; i++)
        reaches |= launch->maps[i].base.buffer == buffer;
    for (size_t i = 0; i < launch->stored_map_count; i++)
        reaches |= launch->stored_maps[i].argument.base.buffer == buffer;
    for (size_t i = 0; i < launch->texture_count; i++)
        reaches |= launch->textures[i].base.buffer == buffer;
    return reaches;
}

static bool is_used_variable(const SbBuffer *buffer)
{
    return buffer->symbol && !buffer->symbol_unused;
}

static bool points_to(const SbBuffer *holder, uint32_t buffer)
{
    for (size_t i = 0; i < holder->pointer_count; i++)
        if (holder->pointers[i].target == buffer)
            return true;
    return false;
}

static bool is_held_for(const SbCell *cell, const SbLaunch *launch, uint32_t buffer, bool *visited)
{
    visited[buffer] = true;
    for (uint32_t i = 0; i < cell->buffer_count; i++)
        if (!visited[i] && points_to(&cell->buffers[i], buffer) &&
            (is_argument(launch, i) || is_used_variable(&cell->buffers[i]) || is_held_for(cell, launch, i, visited)))
            return true;
    return false;
}

bool sb_launch_is_given(const SbCell *cell, const SbLaunch *launch, uint32_t buffer)
{
    g_autofree bool *visited = g_new0(bool, cell->buffer_count);
    return is_argument(launch, buffer) || is_held_for(cell, launch, buffer, visited);
}

static unsigned step_uses(SbCellSteps steps, uint32_t buffer)
{
    unsigned uses = 0;
    for (size_t i = 0; i < steps.count; i++) {
        const SbCellStep *step = &steps.items[i];
        if (step->to.buffer == buffer)
            uses |= step->is_copy ? SB_STEP_COPIES_TO : SB_STEP_FILLS;
        if (step->is_copy && step->from.buffer == buffer)
            uses |= SB_STEP_COPIES_FROM;
    }
    return uses;
}

unsigned sb_cell_step_uses(const SbCell *cell, uint32_t buffer)
{
    unsigned uses = 0;
    for (size_t i = 0; i < cell->launch_count; i++)
        uses |= step_uses(cell->launches[i].before, buffer) | step_uses(cell->launches[i].after, buffer);
    return uses;
}

bool sb_cell_may_compute(const SbCell *cell, uint32_t buffer)
{
    for (size_t i = 0; i < cell->launch_count; i++)
        if (sb_launch_is_given(cell, &cell->launches[i], buffer))
            return true;
    return is_used_variable(&cell->buffers[buffer]) || sb_cell_step_uses(cell, buffer) & SB_STEP_COPIES_TO;
}

bool sb_cell_reaches(const SbCell *cell, uint32_t buffer)
{
    return sb_cell_may_compute(cell, buffer) || sb_cell_step_uses(cell, buffer);
}

bool sb_job_varies_block(const SbJob *job)
{
    return !sb_dim_equal(job->cells[0].block, job->cells[job->cell_count - 1].block);
}

bool sb_job_built_by_nvcc(const SbJob *job)
{
    return job->provenance.compiler && g_str_has_prefix(job->provenance.compiler, "nvcc");
}
