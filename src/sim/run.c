#include "sim/run.h"

#include <unistd.h>

#include "sim/flow/influence.h"
#include "sim/flow/undefined.h"
#include "sim/race/race.h"

enum { MOST_WINDOWS = 1 << (64 - SB_WINDOW_BITS) };

uint64_t sb_run_memory(void)
{
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2;
}

const SbSubject *sb_subject_new(SbImage *image, const SbJob *job, const SbCell *cell, GError **error)
{
    SbSubject *subject = SB_NEW(image->pool, SbSubject, 1);
    *subject = (SbSubject){job, cell, image, SB_NEW(image->pool, const SbProgram *, cell->launch_count)};
    if (image->window_count + cell->buffer_count > MOST_WINDOWS) {
        sb_error_set(error, job->at, "the simulator holds at most %d buffers and variables", MOST_WINDOWS);
        return NULL;
    }
    for (size_t i = 0; i < cell->launch_count; i++) {
        subject->programs[i] = sb_image_program(image, cell->code->kernels[cell->launches[i].kernel].entry, error);
        if (!subject->programs[i])
            return NULL;
    }
    return subject;
}

SbMachine *sb_run_start(const SbSubject *subject, uint64_t number, const uint64_t *poisons, bool detect)
{
    SbMachine *machine = sb_machine_new(subject->image, subject->cell, subject->job->seed, number, poisons);
    machine->has_waivers = subject->job->policy.waiver_count > 0;
    if (!detect)
        return machine;
    SbObserver *observers = SB_NEW(machine->pool, SbObserver, SB_MOST_OBSERVERS);
    observers[SB_DETECT_UNDEFINED] = sb_undefined_detector(machine, SB_DETECT_UNDEFINED);
    observers[SB_DETECT_RACES] = sb_race_detector(machine, SB_DETECT_RACES);
    observers[SB_DETECT_INFLUENCE] = sb_influence_tracer(machine, SB_DETECT_INFLUENCE);
    machine->observers = observers;
    machine->observer_count = SB_MOST_OBSERVERS;
    return machine;
}

void sb_run_to_end(const SbSubject *subject, SbMachine *machine)
{
    const SbCell *cell = subject->cell;
    for (size_t i = 0; i < cell->launch_count; i++)
        for (uint64_t turn = 0; turn < cell->launches[i].repeat && machine->status == SB_RUNNING; turn++)
            sb_machine_launch(machine, &cell->launches[i], subject->programs[i]);
    if (machine->status == SB_RUNNING && machine->observer_count > 0)
        sb_undefined_check_outputs(machine->observers[SB_DETECT_UNDEFINED]);
}

const void **sb_run_keep_outputs(SbPool *pool, const SbMachine *machine)
{
    const SbCell *cell = machine->cell;
    const void **outputs = SB_NEW(pool, const void *, cell->buffer_count);
    for (size_t i = 0; i < cell->buffer_count; i++) {
        uint64_t size = sb_output_size(&cell->buffers[i]);
        if (size == 0)
            continue;
        void *copy = sb_pool_own(pool, g_try_malloc(size), g_free);
        if (!copy || !machine->buffers[i]->data)
            return NULL;
        outputs[i] = memcpy(copy, machine->buffers[i]->data, size);
    }
    return outputs;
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

void sb_run_collect(SbPool *pool, const SbMachine *machine, SbFindings *findings)
{
    for (size_t i = 0; i < machine->findings.count; i++) {
        const SbFinding *finding = &machine->findings.items[i];
        if (!finding->note || finding->cause != SB_CAUSE_DATA_RACE || !is_also_a_race(&machine->findings, finding))
            sb_findings_add(pool, findings, finding);
    }
}
