#include "run/session/examine.h"

#include <inttypes.h>

#include "base/interrupt.h"
#include "base/parallel.h"
#include "experiment/plan/inputs.h"
#include "experiment/spec/experiment.h"
#include "judge/combine.h"
#include "judge/judge.h"
#include "model/sample.h"
#include "model/shapes.h"
#include "run/sanitize/sanitize.h"
#include "run/session/annotate.h"
#include "run/session/describe.h"
#include "run/session/estimate.h"
#include "run/session/journal.h"
#include "run/session/lost_inputs.h"
#include "run/session/race_check.h"
#include "run/session/save.h"
#include "sim/sim.h"

typedef struct {
    SbSession *session;
    const SbTask *task;
    const char *place;
    SbPool *pool; /* for as long as the inputs are loaded: the session keeps only a copy of the result */
    SbRunner runner;
} Examination;

static void show_progress(void *context, const char *phase, uint32_t cell, uint64_t runs)
{
    const Examination *examination = context;
    const SbJob *job = examination->task->job;
    examination->session->request.listener.progress("[%s] %s/%s: %s, cell %u of %zu, run %" PRIu64, examination->place,
                                                    job->experiment, job->variant, phase, cell + 1, job->cell_count,
                                                    runs + 1);
}

static void *new_simulator(SbPool *pool)
{
    return sb_pool_own(pool, sb_sim_new(), (GDestroyNotify)sb_sim_free);
}

static const char *reduction_text(const SbTask *task)
{
    const SbVariant *spec = sb_experiment_variant(task->experiment, task->variant);
    for (size_t i = 0; i < spec->buffer_count; i++)
        if (spec->buffers[i].expected.path)
            return "everything ran at the experiment's `sim:` sizes, where the reference's files do not apply";
    return "everything ran at the experiment's `sim:` sizes";
}

static bool simulate(Examination *examination, const SbJob *job, SbVariantResult *variant, GError **error)
{
    SbSimCost cost = sb_sim_estimate(job, sb_first_cell(job));
    sb_announce_simulation(examination->session, job, cost.seconds);
    /* Each cell that is under way may have a run on every core. */
    SbRunner *runner = &examination->runner;
    uint64_t threads = sb_thread_count(),
             room = examination->session->machine.device.memory / MAX(cost.memory * threads, 1);
    while (runner->spare_count + 1 < MIN(MIN(threads, room), job->cell_count))
        *SB_APPEND(examination->pool, runner->spare_states, runner->spare_count) = new_simulator(examination->pool);

    if (!sb_observe(examination->pool, runner, job, variant, error))
        return false;
    variant->checks.races = job->reduced ? SB_CHECK_REDUCED : SB_CHECK_DONE;
    variant->checks.races_detail = job->reduced ? reduction_text(examination->task) : NULL;
    if (!sb_findings_have(&variant->findings, SB_KIND_FAULT))
        sb_race_check_setup(examination->pool, examination->task->job, variant);
    return true;
}

static bool add_sanitizer(const Examination *examination, const SbJob *job, SbVariantResult *variant, GError **error)
{
    const SbSession *session = examination->session;
    /* A kernel that hangs would only hang for longer. */
    for (size_t i = 0; i < variant->findings.count; i++)
        if (sb_cause_kind(variant->findings.items[i].cause) == SB_KIND_FAULT &&
            variant->findings.items[i].cause != SB_CAUSE_ILLEGAL_ACCESS)
            return true;
    g_auto(GStrv) argv = sb_machine_worker_argv(session->ordinal);
    SbVariantResult sanitized = {0};
    if (!sb_sanitize(examination->pool, session->request.sanitizer, (const char *const *)argv, &examination->runner,
                     job, &sanitized, error))
        return false;
    sb_resolve_sites(examination->pool, &sanitized);
    sb_combine(examination->pool, variant, &sanitized);
    variant->checks.sanitizer = sanitized.checks.sanitizer;
    variant->checks.sanitizer_detail = sanitized.checks.sanitizer_detail;
    return true;
}

/* The prepared data has one poison for good, so only runs that include the setup show what it left unwritten. */
static bool poison_setup(const Examination *examination, const SbJob *with_setup, SbVariantResult *variant,
                         GError **error)
{
    if (examination->task->job->method.skips_plain || sb_findings_have(&variant->findings, SB_KIND_FAULT))
        return true;
    SbVariantResult observed = {0};
    if (!sb_worker_observe(examination->session->machine.worker, examination->pool, &examination->runner, with_setup,
                           &observed, error))
        return false;
    sb_variant_add_setup_runs(examination->pool, variant, &observed);
    return true;
}

static bool run_on_gpu(const Examination *examination, const SbJob *job, SbVariantResult *variant, GError **error)
{
    SbSession *session = examination->session;
    const SbSessionRequest *request = &session->request;
    SbJobSource source = {examination->task->experiment, examination->task->variant, request->overrides,
                          session->machine.device};
    const SbJob *planned = examination->task->job;
    const SbJob *with_setup =
        sb_first_cell(planned)->setup_count ? sb_job_with_setup(examination->pool, planned) : NULL;
    SbSimulatorCheck *race_check =
        request->no_sim ? NULL : sb_race_check_start(job, planned, source, request->sim_seconds);
    bool done =
        sb_worker_observe(session->machine.worker, examination->pool, &examination->runner, job, variant, error) &&
        (!with_setup || poison_setup(examination, with_setup, variant, error));
    sb_resolve_sites(examination->pool, variant);
    done = done && (!request->sanitizer || add_sanitizer(examination, with_setup ? with_setup : job, variant, error));
    if (!race_check)
        return done;

    request->listener.progress("[%s] %s/%s: waiting for the simulator", examination->place, job->experiment,
                               job->variant);
    SbVariantResult simulated = {0};
    sb_race_check_finish(race_check, examination->pool, &simulated);
    sb_resolve_sites(examination->pool, &simulated);
    sb_combine(examination->pool, variant, &simulated);
    sb_coverage_add(examination->pool, &variant->coverage, &simulated.coverage);
    variant->checks.races = simulated.checks.races;
    variant->checks.races_detail = simulated.checks.races_detail;
    return done;
}

static bool set_up_and_observe(Examination *examination, SbVariantResult *variant, GError **error)
{
    SbSession *session = examination->session;
    SbWorker *worker = session->machine.worker;
    const SbJob *planned = examination->task->job;
    SbPreparation preparation = {0};
    if (sb_first_cell(planned)->setup_count > 0 &&
        !(worker ? sb_worker_setup(worker, examination->pool, &examination->runner, planned, &preparation, error)
                 : sb_observe_setup(examination->pool, &examination->runner, planned, &preparation, error)))
        return false;
    const SbJob *job = sb_preparation_apply(examination->pool, &preparation, planned);
    if (sb_findings_have(&preparation.faults, SB_KIND_FAULT))
        sb_variant_add_all(examination->pool, variant, &(SbVariantResult){.findings = preparation.faults});
    else if (!(worker ? run_on_gpu(examination, job, variant, error) : simulate(examination, job, variant, error)))
        return false;
    sb_session_describe(session, examination->pool, job, variant);
    if (!session->request.no_sim)
        sb_find_lost_inputs(examination->pool, job, variant);
    /* An interrupt cuts the simulator and the sanitizer short without an error. */
    return !sb_interrupted() || sb_fail(error, SB_NOWHERE, "interrupted");
}

/* The simulator's check of a job that stopped early covers only the part that ran. */
static void qualify_checks(SbVariantResult *variant)
{
    SbChecks *checks = &variant->checks;
    if (variant->verdict != SB_VERDICT_ERROR || checks->races == SB_CHECK_UNSUPPORTED)
        return;
    if (variant->causes[0] == SB_CAUSE_UNSUPPORTED) {
        checks->races = SB_CHECK_UNSUPPORTED;
        checks->races_detail = "the simulator cannot run it";
    } else if (checks->races == SB_CHECK_DONE) {
        checks->races = SB_CHECK_REDUCED;
        checks->races_detail = "a kernel did not finish";
    }
}

static void conclude(const Examination *examination, SbVariantResult *variant)
{
    sb_resolve_sites(examination->pool, variant);
    sb_samples_compact(variant);
    sb_judge(examination->pool, variant);
    qualify_checks(variant);
    sb_session_annotate(examination->session, examination->pool, examination->task->job, variant);
}

/* The run goes on without it: the final result may yet fit. */
static void keep_in_journal(SbSession *session, const char *entry, SbVariantResult *variant)
{
    g_autoptr(GError) error = NULL;
    if (sb_journal_write(entry, variant, &error))
        return;
    session->request.listener.message("this run cannot be resumed from here on: %s", error->message);
    session->request.journal = NULL;
}

static bool examine_loaded(Examination *examination, SbVariantResult *variant, bool *resumed, GError **error)
{
    SbSession *session = examination->session;
    const SbSessionRequest *request = &session->request;
    const char *entry = request->journal ? sb_journal_entry(examination->pool, request, &session->machine.device,
                                                            examination->task->job)
                                         : NULL;
    *resumed = entry && sb_journal_read(examination->pool, entry, variant);
    if (*resumed)
        return true;
    if (!set_up_and_observe(examination, variant, error))
        return false;
    conclude(examination, variant);
    if ((!request->save || sb_save_worst(examination->task, variant, error)) && entry)
        keep_in_journal(session, entry, variant);
    return true;
}

static bool examine(Examination *examination, SbVariantResult *variant, bool *resumed, GError **error)
{
    SbJob *job = examination->task->job;
    if (job->failures.count > 0) {
        sb_variant_add_all(examination->pool, variant, &(SbVariantResult){.findings = job->failures});
        sb_session_describe(examination->session, examination->pool, job, variant);
        conclude(examination, variant);
        return true;
    }
    examination->session->request.listener.progress("[%s] %s/%s: making the inputs", examination->place,
                                                    job->experiment, job->variant);
    bool done = sb_inputs_load(job, error) && examine_loaded(examination, variant, resumed, error);
    sb_inputs_release(job);
    return done;
}

/* Only what a result stores, so that a job's memory does not grow by the outputs of every variant. */
static SbVariantResult copy_variant(SbPool *pool, const SbVariantResult *variant)
{
    SbVariantResult copy = {0};
    json_t *json = sb_shape_write(&sb_shape_variant, variant, &(SbCodec){0});
    if (!sb_shape_read(&sb_shape_variant, json, &copy, &(SbCodec){.pool = pool}, NULL))
        g_assert_not_reached();
    json_decref(json);
    return copy;
}

bool sb_session_examine(SbSession *session, const SbTask *task, const char *place, SbVariantResult *variant,
                        bool *resumed, GError **error)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    Examination examination = {.session = session, .task = task, .place = place, .pool = pool};
    examination.runner = (SbRunner){
        .backend = &sb_backend_sim, .state = new_simulator(pool), .progress = show_progress, .context = &examination};
    SbVariantResult examined = {0};
    if (!examine(&examination, &examined, resumed, error))
        return false;
    *variant = copy_variant(session->pool, &examined);
    return true;
}
