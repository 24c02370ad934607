#include "run/tracing/tracing.h"

#include <inttypes.h>

#include "base/interrupt.h"
#include "base/replace.h"
#include "base/temporary.h"
#include "program/trace/diverge/pairing.h"
#include "program/trace/program.h"
#include "run/session/machine.h"
#include "run/simulation/simulation.h"
#include "toolkit/search.h"

/* Seconds. On the simulator, a thread waits far longer for the replay of another's launch. */
enum { GPU_TIMEOUT = 5, SIMULATOR_TIMEOUT = 120 };

typedef struct {
    SbPool *pool;
    SbTraceRequest request;
    SbTemporary folder;
} Trace;

static void trace_clear(Trace *trace)
{
    sb_temporary_clear(&trace->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trace, trace_clear)

bool sb_check_command(char **command, GError **error)
{
    g_autofree char *program = g_find_program_in_path(command[0]);
    return program || sb_fail(error, (SbLocation){command[0], 0}, "is not a program, here or on the PATH");
}

static void ignore_progress(G_GNUC_UNUSED const char *format, ...)
{
}

/* Chooses the backend, and sets the origin's driver or seed. The worker is gone before the program starts, since some
 * GPUs admit one process. */
static bool check_machine(Trace *trace, GError **error)
{
    SbTraceRequest *request = &trace->request;
    SbTracerSettings *settings = &request->settings;
    SbMachine machine;
    if (!sb_machine_open(&machine, request->backend, 0, (SbListener){request->listener.message, ignore_progress},
                         error))
        return false;
    settings->is_simulated = !machine.worker;
    if (settings->is_simulated) {
        request->job.origin.seed = request->seed;
    } else {
        request->job.origin.driver = sb_pool_strdup(trace->pool, machine.device.driver);
        g_auto(GStrv) cupti = sb_toolkit_libraries("cupti");
        g_strlcpy(settings->cupti, *cupti ? *cupti : "", sizeof settings->cupti);
    }
    sb_machine_clear(&machine);
    if (settings->timeout == 0)
        settings->timeout = settings->is_simulated ? SIMULATOR_TIMEOUT : GPU_TIMEOUT;
    return sb_check_command(request->command, error);
}

/* The program may ignore the error that it gets for a fault, and the simulator knows more about it than the tracer. */
static void add_simulator_problems(SbPool *pool, const SbResult *result, SbResult *problems)
{
    for (size_t i = 0; i < result->problem_count; i++)
        sb_result_problem(pool, problems, "%s", result->problems[i]);
    for (const SbVariantResult *variant = result->kernels; variant < result->kernels + result->kernel_count; variant++)
        for (size_t i = 0; i < variant->findings.count; i++) {
            const SbFinding *finding = &variant->findings.items[i];
            bool has_repair = finding->cause == SB_CAUSE_UNSUPPORTED && finding->why;
            sb_result_problem(pool, problems, "%s: %s%s%s", variant->kernel.short_name, finding->message,
                              has_repair ? ": " : "", has_repair ? finding->why : "");
        }
}

/* Adds what the simulator could not do to `problems`. `failure` is as for sb_program_await. */
static bool run_program(Trace *trace, SbPool *pool, const char *log, SbResult *problems, const char **failure,
                        GError **error)
{
    SbTraceRequest *request = &trace->request;
    SbTracerSettings *settings = &request->settings;
    g_autofree char *absolute = g_canonicalize_filename(log, NULL);
    g_strlcpy(settings->log, absolute, sizeof settings->log);
    g_auto(GStrv) environment = g_get_environ();
    if (!settings->is_simulated)
        return sb_tracer_install(trace->folder.path, settings, &environment, error) &&
               sb_program_await(pool, request->command, environment, NULL, failure, error);

    g_auto(SbTemporary) folder = {0};
    if (!sb_temporary_init(&folder, error))
        return false;
    g_strlcpy(settings->cupti, sb_standin_path(pool, folder.path), sizeof settings->cupti);
    SbServerSettings server = {.facts = request->simulated, .seed = request->seed++, .only_runs = true};
    SbSimulation outcome;
    if (!sb_tracer_install(trace->folder.path, settings, &environment, error) ||
        !sb_simulate_program(pool, &(SbSimulationRequest){request->command, environment, server, 0, folder.path},
                             &outcome, error))
        return false;
    add_simulator_problems(pool, &outcome.result, problems);
    *failure = outcome.failure;
    return true;
}

void sb_describe_command(SbPool *pool, char **command, SbTraceJob *job)
{
    SbProvenance *build = &job->origin.build;
    job->program = sb_pool_own(pool, g_filename_display_basename(command[0]), g_free);
    job->origin.samebits = SB_VERSION;
    job->origin.finished = sb_machine_time(pool);
    for (char **word = command; *word; word++)
        *SB_APPEND(pool, build->options, build->option_count) = sb_pool_own(pool, g_utf8_make_valid(*word, -1), g_free);
}

bool sb_trace_replay(SbPool *pool, const SbTraceRequest *request, SbResult *result, GError **error)
{
    g_auto(Trace) trace = {.pool = pool, .request = *request};
    if (!check_machine(&trace, error) || !sb_temporary_init(&trace.folder, error))
        return false;
    const char *log = sb_pool_printf(pool, "%s/replay", trace.folder.path), *failure;
    SbLogSet set;
    SbResult simulated = {0};
    if (!run_program(&trace, pool, log, &simulated, &failure, error) || !sb_log_set_read(pool, log, &set, error))
        return false;
    sb_describe_command(pool, request->command, &trace.request.job);
    trace.request.job.was_interrupted = sb_interrupted();
    *result = sb_replays_result(pool, &trace.request.job, &set);
    for (size_t i = 0; i < simulated.problem_count; i++)
        sb_result_problem(pool, result, "%s", simulated.problems[i]);
    if (failure && !sb_interrupted())
        sb_result_problem(pool, result, "%s", failure);
    for (size_t i = 0; i < result->problem_count; i++)
        request->listener.message("%s", result->problems[i]);
    return true;
}

/* `whole` says whether the program and the tracer both did their jobs; if not, the listener has been told why. */
static bool record_once(Trace *trace, SbPool *pool, const char *path, SbLogSet *set, bool *whole, GError **error)
{
    const char *failure;
    SbResult problems = {0};
    if (!sb_check_writable(path, error) || !sb_log_set_remove(path, error) ||
        !run_program(trace, pool, path, &problems, &failure, error))
        return false;
    /* A program may answer the signal by ending well, as one that saves a checkpoint does. */
    if (sb_interrupted())
        failure = "interrupted; the rest of the program was not recorded";
    if (!sb_log_set_seal(path, !failure && problems.problem_count == 0, error) ||
        !sb_log_set_read(pool, path, set, error))
        return false;
    sb_log_set_problems(pool, set, &problems);
    if (failure)
        sb_result_problem(pool, &problems, "%s", failure);
    for (size_t i = 0; i < problems.problem_count; i++)
        trace->request.listener.message("%s", problems.problems[i]);
    *whole = problems.problem_count == 0;
    return true;
}

/* Returns how many launches' writes were digested. */
static uint64_t announce_record(const Trace *trace, const SbLogSet *set)
{
    uint64_t digested = 0;
    for (size_t i = 0; i < set->count; i++) {
        const SbLog *log = set->logs[i];
        uint64_t launches = 0, unobserved = 0;
        const char *reason = NULL;
        for (size_t j = 0; j < log->event_count; j++) {
            const SbLaunchFrame *launch = sb_launch_at(log, j);
            launches += launch != NULL;
            unobserved += launch && launch->unobserved;
            reason = launch && launch->unobserved ? log->texts[launch->unobserved] : reason;
        }
        trace->request.listener.message("%s holds %" PRIu64 " launches", log->path, launches);
        if (reason)
            trace->request.listener.message("%" PRIu64 " of them have no digests; for the last, %s", unobserved,
                                            reason);
        digested += launches - unobserved;
    }
    return digested;
}

static bool record_until_difference(Trace *trace, const SbLogSet *first, int64_t start, SbRecording *recording,
                                    GError **error)
{
    const SbTraceRequest *request = &trace->request;
    recording->last_path = sb_pool_printf(trace->pool, "%s.again", request->record);
    for (;;) {
        g_autoptr(SbPool) pool = sb_pool_new();
        SbLogSet again;
        if (!record_once(trace, pool, recording->last_path, &again, &recording->complete, error))
            return false;
        recording->runs++;
        SbDivergence divergence = sb_divergence(pool, first, &again, request->ignored);
        bool budget_spent = recording->runs == request->most_repeats || sb_interrupted() ||
                            (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC >= request->until_seconds;
        if (divergence.agreement != SB_RECORDS_AGREE || !recording->complete || budget_spent) {
            recording->divergence = (SbDivergence){divergence.agreement, sb_pool_strdup(trace->pool, divergence.text)};
            return true;
        }
        request->listener.message("run %" PRIu64 " agrees with the first", recording->runs);
    }
}

bool sb_trace_record(SbPool *pool, const SbTraceRequest *request, SbRecording *recording, GError **error)
{
    g_auto(Trace) trace = {.pool = pool, .request = *request};
    if (!check_machine(&trace, error) || !sb_temporary_init(&trace.folder, error))
        return false;
    int64_t start = g_get_monotonic_time();
    *recording = (SbRecording){.runs = 1, .last_path = request->record};
    SbLogSet first;
    if (!record_once(&trace, pool, request->record, &first, &recording->complete, error))
        return false;
    recording->complete &= announce_record(&trace, &first) > 0;
    return !recording->complete || request->until_seconds == 0 ||
           record_until_difference(&trace, &first, start, recording, error);
}
