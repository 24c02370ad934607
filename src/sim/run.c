#include "sim/run.h"

#include <unistd.h>

#include "base/interrupt.h"
#include "sim/buffers.h"
#include "sim/execute/launch.h"
#include "sim/race/race.h"
#include "sim/taint/blame.h"
#include "sim/taint/influence.h"
#include "sim/taint/undefined.h"

enum { BLOCKS_TO_ESTIMATE = 128 };

static const uint64_t most_repeats[] = {[SB_RUN_WHOLE] = UINT64_MAX, [SB_RUN_SAMPLE] = 2, [SB_RUN_ESTIMATE] = 1};

uint64_t sb_run_memory(void)
{
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2;
}

const SbDecodedCell *sb_decode_cell(SbImage *image, const SbJob *job, const SbCell *cell, GError **error)
{
    SbDecodedCell *decoded = SB_NEW(image->pool, SbDecodedCell, 1);
    *decoded = (SbDecodedCell){job, cell, image, SB_NEW(image->pool, const SbDecodedKernel *, cell->launch_count)};
    for (size_t i = 0; i < cell->launch_count; i++) {
        decoded->kernels[i] = sb_image_kernel(image, cell->code->kernels[cell->launches[i].kernel].entry, error);
        if (!decoded->kernels[i])
            return NULL;
    }
    return decoded;
}

static void launch_once(SbCellRun *run, size_t index)
{
    SbSimDevice *device = run->device;
    const SbLaunch *launch = &run->decoded->cell->launches[index];
    size_t size = 0;
    const void *packed = launch->params ? g_bytes_get_data(launch->params, &size) : NULL;
    g_autofree uint8_t *params = g_memdup2(packed, size);
    for (const SbPointer *pointer = launch->pointers; pointer < launch->pointers + launch->pointer_count; pointer++) {
        uint64_t address = run->buffers[pointer->buffer]->address + pointer->byte_offset;
        memcpy(params + pointer->param_offset, &address, sizeof address);
    }
    const SbGrid *grid = sb_device_launch(
        device, &(SbGridRequest){run->module, run->decoded->kernels[index], launch, params, .params_size = size,
                                 .registers = run->decoded->cell->code->kernels[launch->kernel].registers,
                                 .executed = run->executed->executed[index]});
    sb_device_run(device);
    run->launches[index].blocks_started = grid->blocks_started;
    run->launches[index].blocks_finished = grid->blocks_finished;
    sb_device_synchronize(device);
}

static bool may_have_written(const SbCellRun *run, const SbLaunch *launch, const SbRegion *region)
{
    if (region->space != SB_SPACE_GLOBAL || (region->was_read && !region->was_written && !region->starts_undefined))
        return false;
    for (size_t i = 0; i < launch->pointer_count; i++)
        if (run->buffers[launch->pointers[i].buffer] == region)
            return true;
    bool is_variable = !region->buffer || region->buffer->symbol;
    return region->was_written || is_variable;
}

/* Lets a launch that ran out of time, or met unknown data, be followed by the next. */
static void resume(SbRunState *state)
{
    bool out_of_time = state->status == SB_EXHAUSTED && state->exhaustion == sb_time_resource;
    if ((out_of_time && !sb_interrupted()) ||
        (state->status == SB_ABANDONED && !state->used_undefined && !state->fault))
        state->status = SB_RUNNING;
}

static void make_launch(SbCellRun *run, size_t index, SbRunExtent extent)
{
    SbRunState *state = &run->device->state;
    const SbLaunch *launch = &run->decoded->cell->launches[index];
    const GPtrArray *regions = run->device->memory.regions;
    for (size_t i = 0; extent == SB_RUN_SAMPLE && i < regions->len; i++) {
        SbRegion *region = regions->pdata[i];
        region->was_read = region->was_written = false;
    }
    uint64_t made = 0;
    for (; made < MIN(launch->repeat, most_repeats[extent]) && state->status == SB_RUNNING; made++)
        launch_once(run, index);
    for (size_t i = 0; i < run->decoded->cell->buffer_count; i++)
        run->executed->wrote_output |= run->buffers[i]->was_written && run->buffers[i]->buffer->output_count > 0;
    if (extent == SB_RUN_WHOLE || (state->status == SB_RUNNING && made == launch->repeat))
        return;
    resume(state);
    for (size_t i = 0; extent == SB_RUN_SAMPLE && i < regions->len; i++)
        if (may_have_written(run, launch, regions->pdata[i]))
            sb_undefined_forget(run->undefined, regions->pdata[i]);
}

static void make_launches(SbCellRun *run, const SbRunRequest *request)
{
    const SbCell *cell = run->decoded->cell;
    SbSimDevice *device = run->device;
    for (size_t i = 0; i < cell->launch_count && device->state.status == SB_RUNNING; i++) {
        double start = sb_clock_seconds(request->clock);
        uint64_t memory = device->state.memory;
        if (request->extent != SB_RUN_WHOLE)
            device->policy.deadline = start + (request->deadline - start) / (double)(cell->launch_count - i);
        SbLaunchProgress *progress = &run->launches[run->launch_count++];
        progress->launch = &cell->launches[i];
        make_launch(run, i, request->extent);
        progress->seconds = sb_clock_seconds(request->clock) - start;
        progress->memory = device->state.memory - memory;
    }
}

SbCellRun *sb_cell_run(const SbDecodedCell *decoded, const SbRunRequest *request)
{
    const SbCell *cell = decoded->cell;
    SbSimDevice *device = sb_device_new((SbRunPolicy){
        .seed = decoded->job->seed,
        .number = request->number,
        .clock = request->clock,
        .deadline = request->deadline,
        .memory_limit = request->memory_limit,
        .block_limit = request->extent == SB_RUN_ESTIMATE ? BLOCKS_TO_ESTIMATE : 0,
        .samples = request->extent != SB_RUN_WHOLE,
        .has_waivers = decoded->job->policy.waiver_count > 0,
    });
    SbCellRun *run = SB_NEW(device->state.pool, SbCellRun, 1);
    *run = (SbCellRun){decoded, device, sb_module_load(&device->memory, decoded->image),
                       .launches = SB_NEW(device->state.pool, SbLaunchProgress, cell->launch_count)};
    run->buffers = sb_load_buffers(&device->memory, run->module, cell, request->poisons);
    run->executed = sb_executed_new(device->state.pool, decoded->kernels, cell->launch_count);
    if (request->checks) {
        run->undefined = sb_device_attach(device, sb_undefined_checker);
        sb_device_attach(device, sb_race_checker);
        run->influence = sb_device_attach(device, sb_influence_checker);
    }
    make_launches(run, request);
    bool is_whole = request->extent == SB_RUN_WHOLE && device->state.status == SB_RUNNING;
    for (size_t i = 0; request->checks && is_whole && i < cell->buffer_count; i++)
        if (cell->buffers[i].output_count > 0)
            sb_undefined_check_output(run->undefined, run->buffers[i]);
    return run;
}

void sb_cell_run_free(SbCellRun *run)
{
    sb_device_free(run->device);
}

const void **sb_run_keep_outputs(SbPool *pool, const SbCellRun *run)
{
    const SbCell *cell = run->decoded->cell;
    const void **outputs = SB_NEW(pool, const void *, cell->buffer_count);
    for (size_t i = 0; i < cell->buffer_count; i++) {
        uint64_t size = sb_output_size(&cell->buffers[i]);
        if (size == 0)
            continue;
        void *copy = sb_pool_own(pool, g_try_malloc(size), g_free);
        if (!copy || !run->buffers[i]->data)
            return NULL;
        outputs[i] = memcpy(copy, run->buffers[i]->data, size);
    }
    return outputs;
}

void sb_run_blame_atomics(const SbCellRun *run, const void *const *others)
{
    if (!sb_findings_have(&run->device->state.findings, SB_KIND_DEFECT))
        sb_blame_atomics(run->influence, run->buffers, run->decoded->cell->buffer_count, others);
}

static bool same_site(SbSite a, SbSite b)
{
    return a.line == b.line && strcmp(a.file, b.file) == 0;
}

static bool is_also_a_race(const SbFindings *findings, const SbFinding *note)
{
    for (const SbFinding *other = findings->items; other < findings->items + findings->count; other++)
        for (size_t first = 0; !other->note && other->cause == note->cause && first < 2; first++)
            if (same_site(other->sites[first], note->sites[0]) && same_site(other->sites[1 - first], note->sites[1]))
                return true;
    return false;
}

void sb_run_collect(SbPool *pool, const SbCellRun *run, SbFindings *findings)
{
    const SbFindings *found = &run->device->state.findings;
    for (const SbFinding *finding = found->items; finding < found->items + found->count; finding++)
        if (!finding->note || finding->cause != SB_CAUSE_DATA_RACE || !is_also_a_race(found, finding))
            sb_findings_add(pool, findings, finding);
}
