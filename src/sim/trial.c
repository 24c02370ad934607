/* Runs without the checks, which show what the outputs depend on. */
#include <math.h>

#include "sim/run.h"
#include "sim/sim.h"
#include "sim/taint/dataflow.h"

/* What decoding and loading cost, in instructions of a warp. */
enum { COST_OF_A_RUN = 2000, BYTES_PER_INSTRUCTION = 16, MOST_MEMORY = 1 << 30 };

static bool spend(uint64_t *budget, uint64_t cost)
{
    *budget -= MIN(cost, *budget);
    return *budget > 0;
}

static SbDigest digest_outputs(const SbCellRun *run)
{
    const SbCell *cell = run->decoded->cell;
    SbDigest digests[2] = {0};
    for (size_t i = 0; i < cell->buffer_count; i++) {
        const SbBuffer *buffer = &cell->buffers[i];
        if (buffer->output_count == 0)
            continue;
        digests[1] = sb_digest(run->buffers[i]->data + sb_output_start(buffer), sb_output_size(buffer));
        digests[0] = sb_digest(digests, sizeof digests);
    }
    return digests[0];
}

bool sb_sim_trial(SbPool *pool, const SbJob *job, const SbCell *cell, bool follows_inputs, uint64_t *budget,
                  SbSimTrial *trial)
{
    uint64_t cost = COST_OF_A_RUN;
    for (size_t i = 0; i < cell->buffer_count; i++)
        cost += sb_buffer_size(&cell->buffers[i]) / BYTES_PER_INSTRUCTION;
    if (!cell->code->is_ptx || !spend(budget, cost))
        return false;
    g_autoptr(SbPool) scratch = sb_pool_new();
    SbImage *image = sb_image_new(scratch, cell->code, NULL);
    const SbDecodedCell *decoded = image ? sb_decode_cell(scratch, image, job, cell, NULL) : NULL;
    if (!decoded)
        return false;
    g_autoptr(SbCellRun) run = sb_cell_run(decoded, &(SbRunRequest){.follows_inputs = follows_inputs,
                                                                    .clock = CLOCK_MONOTONIC,
                                                                    .deadline = INFINITY,
                                                                    .memory_limit = MIN(MOST_MEMORY, sb_run_memory()),
                                                                    .most_steps = *budget});
    spend(budget, run->device->state.steps);
    if (run->device->state.status != SB_RUNNING)
        return false;
    *trial = (SbSimTrial){.outputs = digest_outputs(run)};
    if (follows_inputs)
        trial->used = sb_dataflow_inputs_used(pool, run->dataflow, run->buffers, cell->buffer_count);
    return true;
}
