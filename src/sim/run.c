#include "sim/run.h"

#include <unistd.h>

#include "base/interrupt.h"
#include "sim/buffers.h"
#include "sim/execute/launch.h"
#include "sim/execute/slices.h"
#include "sim/program/mirror.h"
#include "sim/race/race.h"
#include "sim/race/wgmma_registers.h"
#include "sim/taint/blame.h"
#include "sim/taint/dataflow.h"
#include "sim/taint/influence.h"
#include "sim/taint/undefined.h"
#include "sim/taint/undefined_host.h"

/* A chain of dependent launches is cut after LONGEST_CHAIN, since its grids are all kept until it ends. */
enum { BLOCKS_TO_ESTIMATE = 128, LONGEST_CHAIN = 1024 };

static const uint64_t most_repeats[] = {[SB_RUN_WHOLE] = UINT64_MAX, [SB_RUN_SAMPLE] = 2, [SB_RUN_ESTIMATE] = 1};

const char sb_read_reaches_nothing[] =
    "the value that is read reaches no store to global memory, no address and no branch";

uint64_t sb_run_memory(void)
{
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2;
}

const SbDecodedCell *sb_decode_cell(SbPool *pool, SbImage *image, const SbJob *job, const SbCell *cell, GError **error)
{
    SbDecodedCell *decoded = SB_NEW(pool, SbDecodedCell, 1);
    *decoded = (SbDecodedCell){job, cell, image, SB_NEW(pool, const SbDecodedKernel *, cell->launch_count),
                               .contents = sb_shared_contents(pool, cell)};
    for (size_t i = 0; i < cell->launch_count; i++) {
        decoded->kernels[i] = sb_image_kernel(image, cell->code->kernels[cell->launches[i].kernel].entry, error);
        if (!decoded->kernels[i])
            return NULL;
    }
    return decoded;
}

static uint64_t address_of(const SbCellRun *run, SbPointer pointer)
{
    return run->buffers[pointer.buffer]->address + pointer.byte_offset;
}

/* Fills in what depends on where the buffers lie. */
static void bind_params(SbCellRun *run, const SbLaunch *launch, uint8_t *params)
{
    for (const SbPointer *pointer = launch->pointers; pointer < launch->pointers + launch->pointer_count; pointer++) {
        uint64_t address = address_of(run, *pointer);
        memcpy(params + pointer->param_offset, &address, sizeof address);
    }
    for (const SbMapArgument *map = launch->maps; map < launch->maps + launch->map_count; map++)
        sb_tensor_map_encode(&map->map, address_of(run, map->base), params + map->base.param_offset);
    for (const SbTextureArgument *image = launch->textures; image < launch->textures + launch->texture_count; image++) {
        uint64_t handle = sb_device_bind_texture(run->device, &image->texture, address_of(run, image->base));
        memcpy(params + image->base.param_offset, &handle, sizeof handle);
    }
}

/* Writes the maps that kernels take by pointer. */
static void store_maps(SbCellRun *run)
{
    const SbCell *cell = run->decoded->cell;
    for (const SbLaunch *launch = cell->launches; launch < cell->launches + cell->launch_count; launch++)
        for (const SbStoredMap *map = launch->stored_maps; map < launch->stored_maps + launch->stored_map_count;
             map++) {
            SbRegion *home = run->buffers[map->home.buffer];
            if (!home->data || !sb_region_prepare_write(home))
                return;
            sb_tensor_map_encode(&map->argument.map, address_of(run, map->argument.base),
                                 home->data + map->home.byte_offset);
            if (run->request.checks)
                sb_undefined_define(run->undefined, home, map->home.byte_offset, SB_TENSOR_MAP_SIZE);
        }
}

static void store_pointers(SbCellRun *run)
{
    const SbCell *cell = run->decoded->cell;
    for (size_t i = 0; i < cell->buffer_count; i++) {
        const SbBuffer *buffer = &cell->buffers[i];
        SbRegion *home = run->buffers[i];
        if (buffer->pointer_count == 0 || !home->data || !sb_region_prepare_write(home))
            continue;
        for (const SbHeldPointer *held = buffer->pointers; held < buffer->pointers + buffer->pointer_count; held++)
            sb_element_set(SB_U64, home->data + held->offset, 0,
                           run->buffers[held->target]->address + held->target_offset);
    }
}

/* A launch that could not be sliced is not tried again. A replay has other checkers, so it follows the first run. */
static void try_slices(SbCellRun *run)
{
    const SbGrid *grid = run->device->grids->pdata[0];
    size_t index = grid->launch - run->decoded->cell->launches;
    SbLaunchProgress *progress = &run->launches[index];
    const SbCellRun *replayed = run->request.replayed;
    if (progress->is_interleaved || (replayed && progress->times_sliced == replayed->launches[index].times_sliced))
        return;
    progress->is_interleaved = !sb_run_in_slices(run->device);
    progress->times_sliced += !progress->is_interleaved;
}

/* Runs the grids that are queued. */
static void finish_launches(SbCellRun *run)
{
    SbSimDevice *device = run->device;
    const SbCellRun *replayed = run->request.replayed;
    if (device->grids->len == 0)
        return;
    device->policy.step_deadline =
        replayed && run->stop_count < replayed->stop_count ? replayed->stops[run->stop_count] : run->request.most_steps;
    try_slices(run);
    sb_device_run(device);
    if (device->state.status != SB_RUNNING)
        *SB_APPEND(device->state.pool, run->stops, run->stop_count) = device->state.steps;
    for (size_t i = 0; i < device->grids->len; i++) {
        const SbGrid *grid = device->grids->pdata[i];
        SbLaunchProgress *progress = &run->launches[grid->launch - run->decoded->cell->launches];
        progress->blocks_started = grid->blocks_started;
        progress->blocks_finished = grid->blocks_finished;
    }
    sb_device_synchronize(device);
}

/* Returns how many times it was queued. Each time that does not depend on the one before waits for that. */
static uint64_t queue_launch(SbCellRun *run, size_t index, uint64_t times)
{
    SbSimDevice *device = run->device;
    const SbLaunch *launch = &run->decoded->cell->launches[index];
    size_t size = 0;
    const void *packed = launch->params ? g_bytes_get_data(launch->params, &size) : NULL;
    g_autofree uint8_t *params = g_memdup2(packed, size);
    bind_params(run, launch, params);
    for (uint64_t made = 0; made < times; made++) {
        const GPtrArray *queued = device->grids;
        if (!launch->dependent || queued->len == LONGEST_CHAIN)
            finish_launches(run);
        if (device->state.status != SB_RUNNING)
            return made;
        sb_device_launch(
            device, &(SbGridRequest){run->module, run->decoded->kernels[index], launch, params, .params_size = size,
                                     .prerequisite = queued->len > 0 ? queued->pdata[queued->len - 1] : NULL,
                                     .registers = run->decoded->cell->code->kernels[launch->kernel].registers,
                                     .executed = run->executed->executed[index]});
    }
    return times;
}

static bool may_have_written(const SbCellRun *run, size_t first, size_t end, const SbRegion *region)
{
    const SbCell *cell = run->decoded->cell;
    if (region->space != SB_SPACE_GLOBAL || (region->was_read && !region->was_written && !region->starts_undefined))
        return false;
    for (size_t i = first; region->buffer && i < end; i++)
        if (sb_launch_is_given(cell, &cell->launches[i], region->buffer - cell->buffers))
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

/* A launch, and those that depend on it. */
static void make_chain(SbCellRun *run, size_t first, size_t end, SbRunExtent extent)
{
    SbRunState *state = &run->device->state;
    const GPtrArray *regions = run->device->memory.regions;
    for (size_t i = 0; extent == SB_RUN_SAMPLE && i < regions->len; i++) {
        SbRegion *region = regions->pdata[i];
        region->was_read = region->was_written = false;
    }
    bool made_all = true;
    for (size_t i = first; i < end; i++) {
        uint64_t repeat = run->decoded->cell->launches[i].repeat;
        made_all &= queue_launch(run, i, MIN(repeat, most_repeats[extent])) == repeat;
    }
    finish_launches(run);
    for (size_t i = 0; i < run->decoded->cell->buffer_count; i++) {
        run->written[i] |= run->buffers[i]->was_written;
        run->executed->wrote_output |= run->written[i] && run->buffers[i]->buffer->output_count > 0;
    }
    if (extent == SB_RUN_WHOLE || (state->status == SB_RUNNING && made_all))
        return;
    resume(state);
    for (size_t i = 0; extent == SB_RUN_SAMPLE && i < regions->len; i++)
        if (may_have_written(run, first, end, regions->pdata[i]))
            sb_undefined_forget(run->undefined, regions->pdata[i]);
}

static void make_launches(SbCellRun *run, const SbRunRequest *request)
{
    const SbCell *cell = run->decoded->cell;
    SbSimDevice *device = run->device;
    for (size_t i = 0, end; i < cell->launch_count && device->state.status == SB_RUNNING; i = end) {
        for (end = i; end == i || (end < cell->launch_count && cell->launches[end].dependent); end++)
            run->launches[run->launch_count++].launch = &cell->launches[end];
        double start = sb_clock_seconds(request->clock);
        uint64_t memory = device->state.memory;
        if (request->extent != SB_RUN_WHOLE)
            device->policy.deadline =
                start + (request->deadline - start) * (double)(end - i) / (double)(cell->launch_count - i);
        SbLaunchProgress *progress = &run->launches[i];
        sb_run_steps(run, cell->launches[i].before);
        make_chain(run, i, end, request->extent);
        sb_run_steps(run, cell->launches[end - 1].after);
        progress->seconds = sb_clock_seconds(request->clock) - start;
        progress->memory = device->state.memory - memory;
    }
}

static GHashTable *new_set(SbPool *pool)
{
    return sb_pool_own(pool, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
}

static void attach_checkers(SbCellRun *run)
{
    SbPool *pool = run->device->state.pool;
    const SbCellRun *replayed = run->request.replayed;
    run->undefined = sb_device_attach(run->device, replayed ? sb_racing_value_checker : sb_undefined_checker);
    run->racing_reads = replayed ? replayed->racing_reads : sb_racing_reads_new(pool);
    run->used_loads = new_set(pool);
    run->excused = new_set(pool);
    sb_race_checker_collect(sb_device_attach(run->device, sb_race_checker), run->racing_reads);
    sb_device_attach(run->device, sb_wgmma_register_checker);
    if (replayed)
        run->racing_reads->taint = run->undefined;
    else
        run->influence = sb_device_attach(run->device, sb_influence_checker);
}

static SbCellRun *attempt(const SbDecodedCell *decoded, const SbRunRequest *request, bool assumes)
{
    const SbCell *cell = decoded->cell;
    SbSimDevice *device = sb_device_new((SbRunPolicy){
        .seed = decoded->job->seed,
        .number = request->number,
        .clock = request->clock,
        .deadline = request->deadline,
        .memory_limit = request->memory_limit,
        .most_printed = 64 << 10,
        .block_limit = request->extent == SB_RUN_ESTIMATE ? BLOCKS_TO_ESTIMATE : 0,
        .samples = request->extent != SB_RUN_WHOLE,
        .sm_count = sb_sweep_sm_count(cell->sweep),
        .progress = request->progress,
        .has_waivers = decoded->job->policy.waiver_count > 0,
    });
    SbCellRun *run = SB_NEW(device->state.pool, SbCellRun, 1);
    *run = (SbCellRun){decoded, device, .launches = SB_NEW(device->state.pool, SbLaunchProgress, cell->launch_count)};
    if (decoded->mirror) {
        run->buffers = sb_mirror_load(device, decoded->mirror, cell, &run->module);
    } else {
        run->module = sb_module_load(&device->memory, decoded->image);
        run->buffers = sb_load_buffers(&device->memory, run->module, cell, decoded->contents, request->poisons);
    }
    run->written = SB_NEW(device->state.pool, bool, cell->buffer_count);
    run->executed = sb_executed_new(device->state.pool, decoded->kernels, cell->launch_count);
    run->request = *request;
    if (request->checks)
        attach_checkers(run);
    if (request->follows_inputs) {
        run->dataflow = sb_device_attach(device, sb_dataflow_checker);
        sb_dataflow_watch(run->dataflow, run->buffers, cell->buffer_count);
    }
    store_pointers(run);
    store_maps(run);
    for (size_t i = 0; assumes && i < cell->buffer_count; i++)
        run->buffers[i]->assumed_read_only = sb_is_likely_input(&cell->buffers[i]) &&
                                             !(request->written && request->written[i]) &&
                                             !(sb_cell_step_uses(cell, i) & ~SB_STEP_COPIES_FROM);
    make_launches(run, request);
    if (request->extent == SB_RUN_WHOLE)
        sb_run_finish_outputs(run);
    return run;
}

SbCellRun *sb_cell_run(const SbDecodedCell *decoded, const SbRunRequest *request)
{
    SbCellRun *run = attempt(decoded, request, request->checks);
    if (run->device->state.exhaustion != sb_read_only_assumption)
        return run;
    sb_cell_run_free(run);
    return attempt(decoded, request, false);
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
        outputs[i] = memcpy(copy, run->buffers[i]->data + sb_output_start(&cell->buffers[i]), size);
    }
    return outputs;
}

static bool is_excused(const SbCellRun *run, size_t finding)
{
    return run->excused && g_hash_table_contains(run->excused, GSIZE_TO_POINTER(finding));
}

void sb_run_blame_atomics(const SbCellRun *run, const void *const *others)
{
    const SbFindings *found = &run->device->state.findings;
    for (size_t i = 0; i < found->count; i++)
        if (!found->items[i].note && sb_cause_kind(found->items[i].cause) == SB_KIND_DEFECT && !is_excused(run, i))
            return;
    sb_blame_atomics(run->influence, run->buffers, run->decoded->cell->buffer_count, others);
}

void sb_run_collect(SbPool *pool, const SbCellRun *run, SbFindings *findings)
{
    const SbFindings *found = &run->device->state.findings;
    g_autoptr(SbPool) scratch = sb_pool_new();
    SbFindings defects = {0};
    for (size_t i = 0; i < found->count; i++)
        if (!found->items[i].note && !is_excused(run, i))
            sb_findings_add(scratch, &defects, &found->items[i]);
    size_t defect_count = defects.count;
    for (size_t i = 0; i < found->count; i++) {
        SbFinding finding = found->items[i];
        if (is_excused(run, i)) {
            finding.note = true;
            finding.why = sb_read_reaches_nothing;
            finding.repair = NULL;
        }
        SbFinding as_defect = finding;
        as_defect.note = false;
        const SbFinding *listed = finding.note ? sb_findings_add(scratch, &defects, &as_defect) : NULL;
        if (!listed || (size_t)(listed - defects.items) >= defect_count)
            sb_findings_add(pool, findings, &finding);
    }
}
