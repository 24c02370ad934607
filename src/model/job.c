#include "model/job.h"

const SbCell *sb_first_cell(const SbJob *job)
{
    const SbCell *cell = job->cells;
    while (cell->skipped)
        cell++;
    return cell;
}

bool sb_cell_reaches(const SbCell *cell, uint32_t buffer)
{
    for (size_t i = 0; i < cell->launch_count; i++)
        for (size_t j = 0; j < cell->launches[i].pointer_count; j++)
            if (cell->launches[i].pointers[j].buffer == buffer)
                return true;
    return cell->buffers[buffer].symbol;
}
