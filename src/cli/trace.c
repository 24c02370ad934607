/* `samebits trace`: a replay, a record, or records until one differs. */
#include <inttypes.h>
#include <stdio.h>

#include "base/interrupt.h"
#include "base/temporary.h"
#include "console.h"
#include "machine.h"
#include "program/trace/diverge/pairing.h"
#include "program/trace/program.h"
#include "trace_options.h"

typedef struct {
    SbPool *pool;
    SbTraceOptions options;
    const char *folder;
} Trace;

/* Sets the origin's driver. The worker is gone before the program starts, since some GPUs admit one process. */
static bool check_machine(Trace *trace, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(SbWorker) worker = sb_machine_start_worker(0, &(bool){false}, &failure);
    if (!worker)
        return sb_fail(error, SB_NOWHERE, "trace needs a GPU, and cannot use one: %s", failure->message);
    trace->options.job.origin.driver = sb_pool_strdup(trace->pool, sb_worker_device(worker)->driver);
    const char *cupti = sb_cupti_find(trace->pool);
    g_strlcpy(trace->options.settings.cupti, cupti ? cupti : "", sizeof trace->options.settings.cupti);

    g_autofree char *program = g_find_program_in_path(trace->options.command[0]);
    return program ||
           sb_fail(error, (SbLocation){trace->options.command[0], 0}, "is not a program, here or on the PATH");
}

static bool run_program(Trace *trace, SbPool *pool, const char *log, const char **failure, GError **error)
{
    SbTracerSettings *settings = &trace->options.settings;
    g_autofree char *absolute = g_canonicalize_filename(log, NULL);
    g_strlcpy(settings->log, absolute, sizeof settings->log);
    return sb_program_run(pool, trace->options.command, trace->folder, settings, failure, error);
}

static void describe_job(Trace *trace)
{
    SbPool *pool = trace->pool;
    SbTraceJob *job = &trace->options.job;
    SbProvenance *build = &job->origin.build;
    job->program = sb_pool_own(pool, g_filename_display_basename(trace->options.command[0]), g_free);
    job->origin.samebits = SB_VERSION;
    job->origin.finished = sb_machine_time(pool);
    for (char **word = trace->options.command; *word; word++)
        *SB_APPEND(pool, build->options, build->option_count) = sb_pool_own(pool, g_utf8_make_valid(*word, -1), g_free);
}

static SbExit replay(Trace *trace, GError **error)
{
    SbPool *pool = trace->pool;
    const char *log = sb_pool_printf(pool, "%s/replay", trace->folder), *failure;
    SbFamily family;
    if (!run_program(trace, pool, log, &failure, error) || !sb_family_read(pool, log, &family, error))
        return SB_EXIT_INCOMPLETE;
    describe_job(trace);
    SbResult result = sb_replays_result(pool, &trace->options.job, &family);
    if (failure)
        sb_result_problem(pool, &result, "%s", failure);
    for (size_t i = 0; i < result.problem_count; i++)
        sb_complain("%s", result.problems[i]);
    return sb_publish(pool, &trace->options.publishing, &result, NULL);
}

/* `whole` says whether the program and the tracer both did their jobs; if not, why has been printed. */
static bool record_once(Trace *trace, SbPool *pool, const char *path, SbFamily *family, bool *whole, GError **error)
{
    const char *failure;
    if (!sb_check_writable(path, error) || !sb_family_remove(path, error) ||
        !run_program(trace, pool, path, &failure, error) || !sb_family_seal(path, !failure, error) ||
        !sb_family_read(pool, path, family, error))
        return false;
    SbResult troubles = {0};
    sb_family_problems(pool, family, &troubles);
    if (failure)
        sb_result_problem(pool, &troubles, "%s", failure);
    for (size_t i = 0; i < troubles.problem_count; i++)
        sb_complain("%s", troubles.problems[i]);
    *whole = troubles.problem_count == 0;
    return true;
}

/* Returns how many launches' writes were digested. */
static uint64_t announce_record(const SbFamily *family)
{
    uint64_t digested = 0;
    for (size_t i = 0; i < family->count; i++) {
        const SbLog *log = family->logs[i];
        uint64_t launches = 0, unobserved = 0;
        const char *reason = NULL;
        for (size_t j = 0; j < log->event_count; j++) {
            const SbLaunchFrame *launch = sb_launch_at(log, j);
            launches += launch != NULL;
            unobserved += launch && launch->unobserved;
            reason = launch && launch->unobserved ? log->texts[launch->unobserved] : reason;
        }
        sb_complain("%s holds %" PRIu64 " launches", log->path, launches);
        if (reason)
            sb_complain("%" PRIu64 " of them have no digests; for the last, %s", unobserved, reason);
        digested += launches - unobserved;
    }
    return digested;
}

static SbExit record_until_difference(Trace *trace, const SbFamily *first, int64_t start, GError **error)
{
    const SbTraceOptions *options = &trace->options;
    const char *path = sb_pool_printf(trace->pool, "%s.again", options->record);
    for (uint64_t runs = 2;; runs++) {
        g_autoptr(SbPool) pool = sb_pool_new();
        SbFamily again;
        bool whole;
        if (!record_once(trace, pool, path, &again, &whole, error))
            return SB_EXIT_INCOMPLETE;
        SbDivergence divergence = sb_divergence(pool, first, &again, options->ignored);
        bool spent = runs == options->most_repeats || sb_interrupted() ||
                     (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC >= options->until_seconds;
        if (divergence.agreement == SB_RECORDS_AGREE && whole && !spent) {
            sb_complain("run %" PRIu64 " agrees with the first", runs);
            continue;
        }
        printf("Run %" PRIu64 " (%s) against the first (%s):\n", runs, path, options->record);
        SbExit status = sb_print_divergence(divergence);
        return whole ? status : SB_EXIT_INCOMPLETE;
    }
}

static SbExit record(Trace *trace, GError **error)
{
    int64_t start = g_get_monotonic_time();
    SbFamily first;
    bool whole;
    if (!record_once(trace, trace->pool, trace->options.record, &first, &whole, error))
        return SB_EXIT_INCOMPLETE;
    if (announce_record(&first) == 0 || !whole)
        return SB_EXIT_INCOMPLETE;
    return trace->options.until_seconds > 0 ? record_until_difference(trace, &first, start, error) : SB_EXIT_PASSED;
}

SbExit sb_command_trace(char **arguments)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    Trace trace = {.pool = pool};
    if (!sb_trace_options_parse(&trace.options, pool, arguments))
        return SB_EXIT_INCOMPLETE;
    g_autoptr(GError) error = NULL;
    g_auto(SbTemporary) temporary = {0};
    SbExit status = SB_EXIT_INCOMPLETE;
    if (check_machine(&trace, &error) && sb_temporary_init(&temporary, &error)) {
        trace.folder = temporary.path;
        status = (trace.options.record ? record : replay)(&trace, &error);
    }
    if (error)
        sb_complain("%s", error->message);
    return status;
}
