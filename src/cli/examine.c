#include <inttypes.h>

#include "console.h"
#include "judge/judge.h"
#include "plan/inputs.h"
#include "session.h"
#include "sim/sim.h"

typedef struct {
    const SbJob *job;
    const char *place;
} Progress;

static void show_progress(void *context, const char *phase, uint32_t cell, uint64_t runs)
{
    const Progress *progress = context;
    const SbJob *job = progress->job;
    sb_progress("[%s] %s/%s: %s, cell %u of %zu, %" PRIu64 " of %" PRIu64, progress->place, job->experiment,
                job->variant, phase, cell + 1, job->cell_count, runs, job->runs);
}

static bool has_setup(const SbJob *job)
{
    return sb_first_cell(job)->setup_count > 0;
}

/* The job's own buffers hold references that `plan` releases, so what `setup` makes goes into a copy. */
static SbJob copy_with_own_buffers(SbPool *pool, const SbJob *job)
{
    SbJob copy = *job;
    copy.cells = SB_NEW(pool, SbCell, job->cell_count + 1);
    memcpy(copy.cells, job->cells, job->cell_count * sizeof *job->cells);
    if (job->reference) {
        copy.reference = &copy.cells[job->cell_count];
        *copy.reference = *job->reference;
    }
    for (SbCell *cell = copy.cells; cell <= copy.cells + job->cell_count; cell++)
        cell->buffers = sb_pool_own(pool, g_memdup2(cell->buffers, cell->buffer_count * sizeof *cell->buffers), g_free);
    return copy;
}

static bool observe(SbSession *session, const SbJob *job, const SbRunner *runner, SbRecord *record, GError **error)
{
    SbWorker *worker = session->machine.worker;
    if (worker)
        return sb_worker_observe(worker, session->pool, runner, job, record, error);
    sb_announce_simulation(job);
    if (!sb_observe(session->pool, runner, job, record, error))
        return false;
    record->checks.races = job->reduced ? SB_CHECK_REDUCED : SB_CHECK_DONE;
    return true;
}

static bool set_up_and_observe(SbSession *session, const SbJob *planned, const char *place, SbRecord *record,
                               GError **error)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    SbJob job = copy_with_own_buffers(scratch, planned);
    SbWorker *worker = session->machine.worker;
    g_autoptr(SbSim) sim = worker ? NULL : sb_sim_new();
    SbRunner runner = {&sb_backend_sim, sim, show_progress, &(Progress){planned, place}};

    SbPreparation preparation = {0};
    if (has_setup(&job) && !(worker ? sb_worker_setup(worker, scratch, &runner, &job, &preparation, error)
                                    : sb_observe_setup(scratch, &runner, &job, &preparation, error)))
        return false;
    sb_preparation_apply(&preparation, &job);
    for (size_t i = 0; i < preparation.faults.count; i++)
        sb_record_add(session->pool, record, &preparation.faults.items[i]);
    if (!sb_findings_have(&record->findings, SB_KIND_FAULT) && !observe(session, &job, &runner, record, error))
        return false;
    sb_session_describe(session, &job, record);
    return true;
}

/* The simulator's check of a job that stopped early covers only the part that ran. */
static void qualify_checks(SbRecord *record)
{
    if (record->verdict != SB_VERDICT_ERROR || record->checks.races == SB_CHECK_UNSUPPORTED)
        return;
    if (record->causes[0] == SB_CAUSE_UNSUPPORTED)
        record->checks = (SbChecks){SB_CHECK_UNSUPPORTED, "the simulator cannot run it"};
    else if (record->checks.races == SB_CHECK_DONE)
        record->checks = (SbChecks){SB_CHECK_REDUCED, "a kernel did not finish"};
}

bool sb_session_examine(SbSession *session, SbJob *job, const char *place, SbRecord *record, GError **error)
{
    *record = (SbRecord){0};
    if (job->failures.count > 0) {
        for (size_t i = 0; i < job->failures.count; i++)
            sb_record_add(session->pool, record, &job->failures.items[i]);
        sb_session_describe(session, job, record);
    } else {
        sb_progress("[%s] %s/%s: making the inputs", place, job->experiment, job->variant);
        bool observed = sb_inputs_load(job, error) && set_up_and_observe(session, job, place, record, error);
        sb_inputs_release(job);
        if (!observed)
            return false;
    }
    sb_session_quote_sources(session, record);
    sb_judge(session->pool, record);
    qualify_checks(record);
    sb_session_add_replays(session, job, record);
    return true;
}
