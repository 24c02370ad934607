/* Simulation within a budget of time.
 *
 * A launch that is cut short is the beginning of a legal execution, so whatever it shows is real. The launches after it
 * lack what the rest would have written; that is marked unknown, and a launch stops where its course depends on it. */
#include <inttypes.h>

#include "base/interrupt.h"
#include "sim/flow/influence.h"
#include "sim/flow/undefined.h"
#include "sim/run.h"
#include "sim/sim.h"

enum { MOST_WHOLE_RUNS = 4, SAMPLED_REPEATS = 2, ESTIMATE_BLOCKS = 128, MOST_MEMORY = 1 << 30, SHADOW_PER_BYTE = 8 };

static const double estimate_seconds = 0.2;

static const SbSubject *prepare(SbPool *pool, const SbJob *job, const SbCell *cell, GError **error)
{
    if (!cell->code->is_ptx) {
        sb_error_set(error, SB_NOWHERE, "%s holds no PTX", cell->code->path);
        return NULL;
    }
    SbImage *image = sb_image_new(pool, cell->code, error);
    return image ? sb_subject_new(image, job, cell, error) : NULL;
}

/* Poison would only cost time: what is undefined is tracked. */
static SbMachine *start(const SbSubject *subject, uint64_t number, clockid_t clock)
{
    SbMachine *machine = sb_run_start(subject, number, NULL, true);
    machine->clock = clock;
    machine->memory_limit = MIN(MOST_MEMORY, sb_run_memory());
    return machine;
}

static bool may_have_written(const SbMachine *machine, const SbRegion *region)
{
    if (region->space != SB_SPACE_GLOBAL || (region->was_read && !region->was_written && !region->starts_undefined))
        return false;
    const SbLaunch *launch = machine->launch;
    for (size_t i = 0; i < launch->pointer_count; i++)
        if (machine->buffers[launch->pointers[i].buffer] == region)
            return true;
    return region->was_written || region < machine->regions + machine->image->window_count;
}

static void forget_skipped_writes(SbMachine *machine)
{
    for (uint32_t i = SB_WINDOW_VARIABLES; i < machine->region_count; i++)
        if (may_have_written(machine, &machine->regions[i]))
            sb_undefined_forget(machine->observers[SB_DETECT_UNDEFINED], &machine->regions[i]);
}

/* Lets a launch that ran out of time, or met unknown data, be followed by the next. */
static void resume(SbMachine *machine)
{
    bool out_of_time = machine->status == SB_EXHAUSTED && machine->exhaustion == sb_time_resource;
    if ((out_of_time && !sb_interrupted()) ||
        (machine->status == SB_ABANDONED && !machine->distrusted && !machine->fault))
        machine->status = SB_RUNNING;
}

static const char *progress_text(SbPool *pool, const SbMachine *machine)
{
    if (!machine->launch)
        return "nothing, for lack of memory";
    uint64_t blocks = sb_dim_volume(machine->launch->grid), finished = machine->blocks_finished;
    return sb_pool_printf(pool, "%s%" PRIu64 " of %" PRIu64 " blocks of %s", finished ? "" : "the start of ",
                          finished ? finished : machine->blocks_started, blocks, machine->launch->name);
}

/* Gives every launch its share of the time. */
static void sample(const SbSubject *subject, SbMachine *machine, double deadline)
{
    const SbCell *cell = subject->cell;
    machine->samples = true;
    for (size_t i = 0; i < cell->launch_count && machine->status == SB_RUNNING; i++) {
        const SbLaunch *launch = &cell->launches[i];
        double now = sb_clock_seconds(machine->clock);
        machine->deadline = now + (deadline - now) / (double)(cell->launch_count - i);
        uint64_t turn = 0;
        for (; turn < MIN(launch->repeat, SAMPLED_REPEATS) && machine->status == SB_RUNNING; turn++)
            sb_machine_launch(machine, launch, subject->programs[i]);
        if (machine->status != SB_RUNNING || turn < launch->repeat) {
            resume(machine);
            forget_skipped_writes(machine);
        }
    }
}

/* Returns whether there is any point in going on. */
static bool collect(SbPool *pool, const SbMachine *machine, SbWitness *witness)
{
    SbFindings findings = {0};
    sb_run_collect(machine->pool, machine, &findings);
    witness->runs++;
    for (const SbFinding *finding = findings.items; finding < findings.items + findings.count; finding++) {
        if (finding->cause != SB_CAUSE_UNSUPPORTED) {
            sb_findings_add(pool, &witness->findings, finding);
            continue;
        }
        g_autofree char *file = g_path_get_basename(finding->sites[0].file);
        witness->coverage = SB_COVERAGE_UNSUPPORTED;
        witness->detail = sb_pool_printf(pool, "%s at %s:%d", finding->subject, file, finding->sites[0].line);
    }
    return !machine->fault && !machine->distrusted && !sb_interrupted();
}

static bool outputs_differ(const SbMachine *machine, const void *const *others)
{
    for (size_t i = 0; i < machine->cell->buffer_count; i++)
        if (others[i] && memcmp(others[i], machine->buffers[i]->data, sb_output_size(&machine->cell->buffers[i])) != 0)
            return true;
    return false;
}

static void blame(const SbMachine *machine, const void *const *others)
{
    if (!sb_findings_have(&machine->findings, SB_KIND_DEFECT))
        sb_influence_report(machine->observers[SB_DETECT_INFLUENCE], others);
}

/* After a whole run that took `cost` seconds, makes more while they fit. */
static void repeat(SbPool *pool, const SbSubject *subject, const SbMachine *first, double cost, double deadline,
                   SbWitness *witness)
{
    const void **outputs = sb_run_keep_outputs(first->pool, first);
    bool go_on = outputs;
    for (uint64_t number = 1; go_on && number < MOST_WHOLE_RUNS && sb_clock_seconds(CLOCK_MONOTONIC) + cost < deadline;
         number++) {
        g_autoptr(SbMachine) machine = start(subject, number, CLOCK_MONOTONIC);
        machine->deadline = deadline;
        sb_run_to_end(subject, machine);
        if (machine->status == SB_RUNNING) {
            witness->varied |= outputs_differ(machine, outputs);
            blame(machine, outputs);
        }
        go_on = collect(pool, machine, witness);
    }
    /* A GPU may vary where these few runs agreed. */
    if (!witness->varied)
        blame(first, NULL);
}

static void examine(SbPool *pool, const SbSubject *subject, double deadline, SbWitness *witness)
{
    double begin = sb_clock_seconds(CLOCK_MONOTONIC);
    g_autoptr(SbMachine) machine = start(subject, 0, CLOCK_MONOTONIC);
    machine->deadline = (begin + deadline) / 2;
    sb_run_to_end(subject, machine);
    if (machine->status == SB_RUNNING)
        repeat(pool, subject, machine, sb_clock_seconds(CLOCK_MONOTONIC) - begin, deadline, witness);
    if (machine->status != SB_EXHAUSTED) {
        collect(pool, machine, witness);
        return;
    }
    witness->coverage = SB_COVERAGE_REDUCED;
    witness->detail = progress_text(pool, machine);
    sb_influence_report_contended(machine->observers[SB_DETECT_INFLUENCE]);
    if (!collect(pool, machine, witness))
        return;
    sb_machine_free(machine);
    machine = start(subject, 1, CLOCK_MONOTONIC);
    sample(subject, machine, deadline);
    blame(machine, NULL);
    sb_influence_report_contended(machine->observers[SB_DETECT_INFLUENCE]);
    collect(pool, machine, witness);
}

void sb_sim_witness(SbPool *pool, const SbJob *job, const SbCell *cell, double seconds, SbWitness *witness)
{
    double deadline = sb_clock_seconds(CLOCK_MONOTONIC) + seconds;
    g_autoptr(SbPool) scratch = sb_pool_new();
    g_autoptr(GError) error = NULL;
    const SbSubject *subject = prepare(scratch, job, cell, &error);
    *witness = (SbWitness){.coverage = subject ? SB_COVERAGE_DONE : SB_COVERAGE_UNSUPPORTED};
    if (subject)
        examine(pool, subject, deadline, witness);
    else
        witness->detail = sb_pool_strdup(pool, error->message);
}

SbSimCost sb_sim_estimate(const SbJob *job, const SbCell *cell)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    const SbSubject *subject = prepare(scratch, job, cell, NULL);
    SbSimCost cost = {0};
    if (!subject)
        return cost;
    g_autoptr(SbMachine) machine = start(subject, 0, CLOCK_THREAD_CPUTIME_ID);
    machine->samples = true;
    machine->enough_blocks = ESTIMATE_BLOCKS;
    uint64_t buffers = 0, shadows = 0;
    for (size_t i = 0; i < cell->buffer_count; i++)
        buffers += sb_buffer_size(&cell->buffers[i]);
    for (size_t i = 0; i < cell->launch_count && machine->status == SB_RUNNING; i++) {
        const SbLaunch *launch = &cell->launches[i];
        double begin = sb_clock_seconds(machine->clock);
        uint64_t memory = machine->memory;
        machine->deadline = begin + estimate_seconds / (double)cell->launch_count;
        sb_machine_launch(machine, launch, subject->programs[i]);
        /* Where no block has finished, this is a lower bound. */
        double scale = (double)sb_dim_volume(launch->grid) /
                       (double)MAX(machine->blocks_finished ? machine->blocks_finished : machine->blocks_started, 1);
        cost.seconds += (sb_clock_seconds(machine->clock) - begin) * scale * (double)launch->repeat;
        shadows += (uint64_t)MIN((double)(machine->memory - memory) * scale, (double)(SHADOW_PER_BYTE * buffers));
        resume(machine);
    }
    cost.memory = 2 * buffers + MIN(shadows, SHADOW_PER_BYTE * buffers);
    return cost;
}
