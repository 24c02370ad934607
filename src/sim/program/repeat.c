#include "sim/program/repeat.h"

#include <math.h>

#include "sim/device/describe.h"
#include "sim/program/mirror.h"
#include "sim/program/variation.h"
#include "sim/unused_reads.h"

/* Without atomics or a race, only a clock can make a launch vary, and one more run shows that. A repeat may take a few
 * times the steps of the first run, since polling depends on the schedule. */
enum { RUNS = 2, RUNS_WITH_ATOMICS = 6, STEPS_FACTOR = 4, STEPS_ALLOWANCE = 1 << 16 };

/* The launch as an experiment's cell, whose outputs are the regions that it wrote. */
typedef struct {
    SbMadeLaunch *made;
    uint64_t most_steps;
    SbJob job;
    SbLaunch launch;
    SbCell cell;
    SbMirror mirror;
    SbDecodedCell decoded;
    const SbRegion **regions; /* by buffer */
    double *written;          /* likewise, in bytes */
    double inputs[2];         /* the bytes that were read of the two regions of which most were */
    bool has_atomics;
} Repetition;

static bool is_strong(const SbOp *op)
{
    return op->kind == SB_OP_ATOMIC || op->memory.strength != SB_PLAIN;
}

static bool adds_floats(const SbOp *op)
{
    return (op->kind == SB_OP_ATOMIC && op->atomic->is_float) || (is_strong(op) && op->memory.idioms.accumulates);
}

bool sb_kernel_adds_floats(const SbDecodedKernel *kernel)
{
    for (const SbOp *op = kernel->ops; op < kernel->ops + kernel->op_count; op++)
        if (adds_floats(op))
            return true;
    return false;
}

SbType sb_type_moved_by(const SbOp *op, bool kernel_adds_floats)
{
    static const struct {
        const char *name;
        SbType type, if_adding_floats;
    } types[] = {{".bf16", SB_BF16, SB_BF16}, {".f16", SB_F16, SB_F16}, {".f32", SB_F32, SB_F32},
                 {".f64", SB_F64, SB_F64},    {".b16", SB_U16, SB_F16}, {".b32", SB_U32, SB_F32},
                 {".b64", SB_U64, SB_F64},    {"16", SB_U16, SB_U16},   {"32", SB_U32, SB_U32},
                 {"64", SB_U64, SB_U64}};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (strstr(op->instruction->mnemonic, types[i].name))
            return kernel_adds_floats ? types[i].if_adding_floats : types[i].type;
    return SB_U8;
}

static double size_of(const SbFootprintPart *part)
{
    uint64_t size = 0;
    for (size_t i = 0; i < part->range_count; i++)
        size += part->bounds[2 * i + 1] - part->bounds[2 * i];
    return (double)size;
}

/* By the argument that points into it, as in a trace; else by its number among the outputs. */
static const char *name_of(SbPool *pool, const Repetition *repetition, const SbRegion *region)
{
    const SbKernel *kernel = &repetition->cell.code->kernels[repetition->launch.kernel];
    const uint8_t *params = g_bytes_get_data(repetition->launch.params, NULL);
    for (size_t i = 0; i < kernel->param_count; i++)
        for (uint32_t at = 0; at + sizeof(uint64_t) <= kernel->params[i].size; at += sizeof(uint64_t)) {
            uint64_t pointer;
            memcpy(&pointer, params + kernel->params[i].offset + at, sizeof pointer);
            if (pointer - region->address < region->size)
                return at ? sb_pool_printf(pool, "arg%zu@%u", i, at) : sb_pool_printf(pool, "arg%zu", i);
        }
    const char *name = sb_region_name(repetition->made->grid->device, region);
    return strchr(name, ' ') ? sb_pool_printf(pool, "memory%zu", repetition->cell.buffer_count)
                             : sb_pool_strdup(pool, name);
}

static void add_output(SbPool *pool, Repetition *repetition, const SbRegion *region, const SbFootprintPart *part,
                       SbType type)
{
    SbCell *cell = &repetition->cell;
    size_t index = 0;
    while (index < cell->buffer_count && repetition->regions[index] != region)
        index++;
    SbBuffer *buffer = &cell->buffers[index];
    if (index == cell->buffer_count) {
        repetition->regions[cell->buffer_count++] = region;
        *buffer = (SbBuffer){name_of(pool, repetition, region), .type = type};
    }
    uint64_t end = MAX(sb_output_size(buffer), part->bounds[2 * part->range_count - 1]);
    buffer->type = sb_type_is_float(type) ? type : buffer->type;
    if (sb_align_up(end, sb_type_info(buffer->type)->size) > region->size)
        buffer->type = SB_U8;
    uint64_t size = sb_type_info(buffer->type)->size;
    buffer->count = region->size / size;
    buffer->output_count = (end + size - 1) / size;
    repetition->written[index] = fmax(repetition->written[index], size_of(part));
}

/* False if some region's earlier contents are lost. */
static bool describe_memory(SbPool *pool, Repetition *repetition)
{
    const SbMadeLaunch *made = repetition->made;
    const SbDecodedKernel *decoded = made->grid->decoded;
    bool kernel_adds_floats = sb_kernel_adds_floats(decoded);
    for (const SbOp *op = decoded->ops; op < decoded->ops + decoded->op_count; op++)
        repetition->has_atomics |= is_strong(op);
    /* Each thread may add a value that it has computed, and not read. */
    if (kernel_adds_floats)
        repetition->inputs[0] = (double)(sb_dim_volume(made->grid->launch->grid) *
                                         sb_dim_volume(made->grid->launch->block) * sizeof(float));
    size_t count = sb_footprint_count(made->footprint);
    repetition->cell.buffers = SB_NEW(pool, SbBuffer, count + 1);
    repetition->mirror.buffers = repetition->regions = SB_NEW(pool, const SbRegion *, count + 1);
    repetition->written = SB_NEW(pool, double, count + 1);
    for (size_t i = 0; i < count; i++) {
        const SbFootprintPart *part = sb_footprint_part(made->footprint, i);
        const SbRegion *region = sb_memory_region_at(&made->grid->device->memory, part->address);
        double *inputs = repetition->inputs;
        if (region && part->site->kind == SB_ACCESS_READ) {
            inputs[1] = fmax(inputs[1], fmin(size_of(part), inputs[0]));
            inputs[0] = fmax(inputs[0], size_of(part));
        } else if (region && !region->original) {
            return false;
        } else if (region) {
            add_output(pool, repetition, region, part, sb_type_moved_by(part->site->op, kernel_adds_floats));
        }
    }
    return true;
}

static Repetition *prepare(SbPool *pool, SbMadeLaunch *made)
{
    const SbGrid *grid = made->grid;
    Repetition *own = SB_NEW(pool, Repetition, 1);
    *own = (Repetition){made,
                        STEPS_FACTOR * made->steps + STEPS_ALLOWANCE,
                        .job.seed = grid->device->policy.seed,
                        .launch = *grid->launch,
                        .cell = {.code = made->code, .launches = &own->launch, .launch_count = 1},
                        .mirror = {grid->device, .module = grid->module},
                        .decoded = {&own->job, &own->cell, grid->module->image,
                                    (const SbDecodedKernel **)&grid->decoded, .mirror = &own->mirror}};
    own->launch.repeat = 1;
    own->launch.dependent = false;
    return describe_memory(pool, own) ? own : NULL;
}

/* NULL if it did not finish. */
static SbCellRun *run_again(Repetition *repetition, uint64_t number, bool checks)
{
    /* A checked run explains or excuses what has been found, so the program's time limit does not cut it short. */
    const SbRunPolicy *policy = &repetition->made->grid->device->policy;
    SbRunRequest request = {number,
                            SB_RUN_WHOLE,
                            checks,
                            .clock = policy->clock,
                            .deadline = checks ? INFINITY : policy->deadline,
                            .memory_limit = sb_run_memory(),
                            .most_steps = repetition->most_steps,
                            .progress = policy->progress};
    g_autoptr(SbCellRun) run = sb_cell_run(&repetition->decoded, &request);
    repetition->made->steps += run->device->state.steps;
    if (run->device->state.status != SB_RUNNING)
        return NULL;
    if (checks)
        sb_excuse_unused_reads(run, NULL);
    return g_steal_pointer(&run);
}

static void explain(SbPool *pool, Repetition *repetition, uint64_t number, SbFindings *findings)
{
    g_autoptr(SbCellRun) run = run_again(repetition, number, true);
    if (!run)
        return;
    g_autofree const void **firsts = g_new(const void *, repetition->cell.buffer_count);
    for (size_t i = 0; i < repetition->cell.buffer_count; i++)
        firsts[i] = repetition->regions[i]->data;
    sb_run_blame_atomics(run, firsts);
    sb_run_collect(pool, run, findings);
}

bool sb_repeat_launch(SbPool *pool, SbMadeLaunch *made, SbSeries *series, SbFindings *findings)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    Repetition *repetition = prepare(scratch, made);
    if (!repetition || repetition->cell.buffer_count == 0)
        return false;
    SbVariation *variation =
        sb_variation_new(scratch, &repetition->cell, repetition->regions, repetition->written, repetition->inputs);
    uint64_t differing = 0;
    for (uint64_t number = 1; number < (repetition->has_atomics ? RUNS_WITH_ATOMICS : RUNS); number++) {
        g_autoptr(SbCellRun) run = run_again(repetition, number, false);
        if (!run)
            return false;
        if (sb_variation_add(variation, run->buffers) && !differing)
            differing = number;
    }
    *series = sb_variation_series(pool, variation);
    if (differing)
        explain(pool, repetition, differing, findings);
    return true;
}

void sb_find_harmless_races(SbPool *pool, SbMadeLaunch *made, SbFindings *notes)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    Repetition *repetition = prepare(scratch, made);
    g_autoptr(SbCellRun) run = repetition ? run_again(repetition, 1, true) : NULL;
    SbFindings all = {0};
    if (run && g_hash_table_size(run->excused) > 0)
        sb_run_collect(scratch, run, &all);
    for (const SbFinding *finding = all.items; finding < all.items + all.count; finding++)
        if (finding->note && g_strcmp0(finding->why, sb_read_reaches_nothing) == 0)
            sb_findings_add(pool, notes, finding);
}
