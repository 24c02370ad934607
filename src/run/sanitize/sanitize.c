#include "run/sanitize/sanitize.h"

#include "base/temporary.h"
#include "run/sanitize/log.h"
#include "toolkit/search.h"

/* The tools slow a kernel down by up to some hundred times. */
static const double TIMEOUT_FACTOR = 10;

/* Each thread reports by itself, so the default of 100 would show little more than the first faulty line. */
#define PRINT_LIMIT "10000"

char *sb_sanitizer_find(GError **error)
{
    char *path = g_find_program_in_path("compute-sanitizer");
    if (!path)
        path = sb_toolkit_program("compute-sanitizer");
    if (!path)
        sb_error_set(error, SB_NOWHERE,
                     "--sanitize needs compute-sanitizer; install the CUDA Toolkit, or run "
                     "`pip install nvidia-cuda-sanitizer-api`");
    return path;
}

/* A kernel's fault under a tool is no error: the log tells of it. */
static bool run_tool(SbPool *pool, const char *const *argv, const SbRunner *runner, const SbJob *job,
                     SbVariantResult *faults, GError **error)
{
    bool absent;
    g_autoptr(SbWorker) worker = sb_worker_start(argv, &absent, error);
    return worker && sb_worker_observe_bare(worker, pool, runner, job, faults, error);
}

static bool check_with(SbPool *pool, const char *sanitizer, const char *tool, const char *const *worker_argv,
                       const SbRunner *runner, const SbJob *job, SbVariantResult *variant, GError **error)
{
    g_auto(SbTemporary) folder = {0};
    if (!sb_temporary_init(&folder, error))
        return false;
    g_autofree char *path = g_build_filename(folder.path, "log", NULL), *log = NULL;
    const char *const options[] = {sanitizer,   "--tool",
                                   tool,        "--log-file",
                                   path,        "--strip-paths",
                                   "no",        "--show-backtrace",
                                   "device",    "--report-api-errors",
                                   "no",        "--print-limit",
                                   PRINT_LIMIT, NULL};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)options);
    g_strv_builder_addv(builder, (const char **)worker_argv);
    g_auto(GStrv) argv = g_strv_builder_end(builder);

    SbVariantResult faults = {0};
    g_autoptr(GError) failure = NULL;
    run_tool(pool, (const char *const *)argv, runner, job, &faults, &failure);
    g_file_get_contents(path, &log, NULL, NULL);

    size_t known = variant->findings.count;
    SbSanitizerReading reading = sb_sanitizer_read(pool, log ? log : "", tool, sb_first_cell(job), variant);
    bool has_complaint = reading.check == SB_CHECK_UNSUPPORTED && reading.why;
    if (!has_complaint && failure)
        reading = (SbSanitizerReading){SB_CHECK_UNSUPPORTED, failure->message};
    else if (!has_complaint && faults.findings.count > 0 && variant->findings.count == known)
        reading = (SbSanitizerReading){SB_CHECK_UNSUPPORTED, faults.findings.items[0].message};
    if (reading.check > variant->checks.sanitizer) {
        variant->checks.sanitizer = reading.check;
        variant->checks.sanitizer_detail =
            sb_pool_printf(pool, "%s: %s", tool, reading.why ? reading.why : "its log is cut short");
    }
    return true;
}

bool sb_sanitize(SbPool *pool, const char *sanitizer, const char *const *worker_argv, const SbRunner *runner,
                 const SbJob *job, SbVariantResult *variant, GError **error)
{
    static const char *const tools[] = {"memcheck", "racecheck", "initcheck", "synccheck"};
    SbJob slower = *job;
    slower.timeout *= TIMEOUT_FACTOR;
    variant->checks.sanitizer = SB_CHECK_DONE;
    for (size_t i = 0; i < G_N_ELEMENTS(tools) && variant->checks.sanitizer != SB_CHECK_UNSUPPORTED; i++) {
        if (runner->progress)
            runner->progress(runner->context, tools[i], 0, 0);
        if (!check_with(pool, sanitizer, tools[i], worker_argv, runner, &slower, variant, error))
            return false;
        /* The other tools assume that every access is valid. */
        if (sb_findings_have(&variant->findings, SB_KIND_FAULT)) {
            variant->checks.sanitizer = SB_CHECK_REDUCED;
            variant->checks.sanitizer_detail = "only memcheck, which found an error";
            break;
        }
    }
    return true;
}
