#include "trace_options.h"

#include <math.h>

#include "console.h"
#include "program_options.h"

enum { DEFAULT_RUNS = 20, DEFAULT_COUNT = 3, MOST_RUNS = 1000000, MOST_COUNT = 1000 };

typedef struct {
    char *record, *runs, *kernel, *skip, *count, *timeout, *until_diff, *ignore, *atol, *rtol, *ulp;
    char *backend, *arch, *seed;
    char **contracts, **waivers, **workspaces;
} Texts;

static bool parse_bound(const char *option, const char *text, double *value, GError **error)
{
    char *end = NULL;
    *value = text ? g_ascii_strtod(text, &end) : 0;
    return !text || (*text && !*end && *value >= 0 && isfinite(*value)) ||
           sb_fail(error, SB_NOWHERE, "%s is \"%s\"; give a number from 0 up, such as 1e-4", option, text);
}

static bool parse_tolerance(const Texts *texts, SbTracerSettings *settings, GError **error)
{
    settings->has_tolerance = texts->atol || texts->rtol || texts->ulp;
    return parse_bound("--atol", texts->atol, &settings->tolerance.atol, error) &&
           parse_bound("--rtol", texts->rtol, &settings->tolerance.rtol, error) &&
           sb_parse_count("--ulp", texts->ulp, INT64_MAX, &settings->tolerance.ulp, error);
}

static bool parse_choice(SbPool *pool, const Texts *texts, SbTraceOptions *options, GError **error)
{
    SbTracerSettings *settings = &options->request.settings;
    uint64_t runs = texts->record ? MOST_RUNS : DEFAULT_RUNS;
    settings->count = DEFAULT_COUNT;
    if (!sb_parse_count("--runs", texts->runs, MOST_RUNS, &runs, error) ||
        !sb_parse_count("--skip", texts->skip, INT64_MAX, &settings->skip, error) ||
        !sb_parse_count("--count", texts->count, MOST_COUNT, &settings->count, error) ||
        !sb_parse_duration("--timeout", texts->timeout, &settings->timeout, error) ||
        !sb_parse_duration("--until-diff", texts->until_diff, &options->request.until_seconds, error) ||
        !sb_parse_pattern(pool, "--kernel", texts->kernel, &(const regex_t *){NULL}, error) ||
        !sb_parse_pattern(pool, "--ignore", texts->ignore, &options->request.ignored, error))
        return false;
    if (runs < 2 || settings->count == 0)
        return sb_fail(error, SB_NOWHERE, "%s",
                       runs < 2 ? "--runs must be at least 2, or there is nothing to compare"
                                : "--count must be at least 1");
    options->request.most_repeats = settings->runs = runs;
    g_strlcpy(settings->kernel_pattern, texts->kernel ? texts->kernel : "", sizeof settings->kernel_pattern);
    return true;
}

static bool parse_workspaces(SbPool *pool, char **texts, SbTraceJob *job, GError **error)
{
    for (; texts && *texts; texts++) {
        g_auto(GStrv) parts = g_strsplit(*texts, ",", 2);
        if (g_strv_length(parts) != 2 || !*g_strstrip(parts[0]) || !*g_strstrip(parts[1]))
            return sb_fail(error, SB_NOWHERE,
                           "--workspace is \"%s\"; give an output as the report names it and the kernels, as in "
                           "--workspace arg2,attention",
                           *texts);
        SbNamedWorkspace *workspace = SB_APPEND(pool, job->workspaces, job->workspace_count);
        workspace->output = sb_pool_strdup(pool, parts[0]);
        if (!sb_parse_pattern(pool, "--workspace", parts[1], &workspace->kernels, error))
            return false;
    }
    return true;
}

static bool parse_backend(SbPool *pool, const Texts *texts, SbTraceRequest *request, GError **error)
{
    request->backend = sb_pool_own(pool, g_ascii_strdown(texts->backend ? texts->backend : "auto", -1), g_free);
    if (!g_strv_contains((const char *[]){"auto", "gpu", "sim", NULL}, request->backend))
        return sb_fail(error, SB_NOWHERE, "--backend is \"%s\"; give auto, gpu or sim", texts->backend);
    if ((texts->arch || texts->seed) && strcmp(request->backend, "sim") != 0)
        return sb_fail(error, SB_NOWHERE, "%s is for the simulator, so it needs --backend sim",
                       texts->arch ? "--arch" : "--seed");
    /* Two records that were made under the same schedules would agree whatever the kernels do. */
    request->seed = texts->record ? g_random_int() : 0;
    return sb_parse_count("--seed", texts->seed, INT64_MAX, &request->seed, error) &&
           sb_parse_simulated_device(texts->arch, NULL, &request->simulated, error);
}

/* `entries` from `first_of_replay` on are for a replay alone. */
static bool check_mode(const Texts *texts, const GArray *entries, unsigned first_of_replay, GError **error)
{
    for (unsigned i = first_of_replay; i < entries->len && texts->record; i++)
        if (sb_option_is_given(&g_array_index(entries, GOptionEntry, i)))
            return sb_fail(error, SB_NOWHERE,
                           "--%s is for a replay, and --record makes none; `samebits diff` compares records",
                           g_array_index(entries, GOptionEntry, i).long_name);
    if (texts->until_diff && !texts->record)
        return sb_fail(error, SB_NOWHERE, "--until-diff compares records, so it needs --record FILE");
    if (!texts->until_diff && (texts->ignore || (texts->record && texts->runs)))
        return sb_fail(error, SB_NOWHERE, "%s needs --until-diff",
                       texts->ignore ? "--ignore" : "with --record, --runs");
    return true;
}

static bool check_files(const Texts *texts, SbTraceOptions *options, GError **error)
{
    SbFileUses *uses = options->publishing.reports.uses;
    if (g_strcmp0(texts->record, "-") == 0)
        return sb_fail(error, SB_NOWHERE, "--record needs a file, since each process of the program writes its own");
    if (texts->record && !sb_file_uses_write(uses, texts->record, "--record", error))
        return false;
    return sb_note_command_files(uses, options->request.command, error);
}

bool sb_trace_options_parse(SbTraceOptions *options, SbPool *pool, char **arguments)
{
    Texts texts = {0};
    const GOptionEntry common[] = {
        {"backend", 0, 0, SB_TEXT, &texts.backend, "auto (the default), gpu or sim; auto simulates if there is no GPU",
         "NAME"},
        {"arch", 0, 0, SB_TEXT, &texts.arch, "the GPU to simulate (default sm_90)", "ARCH"},
        {"seed", 0, 0, SB_TEXT, &texts.seed, "decides the simulator's schedules (default 0; for a record, random)",
         "S"},
        {"runs", 0, 0, SB_TEXT, &texts.runs,
         "runs of each launch (default 20); with --until-diff, the most of the command", "N"},
        {"kernel", 0, 0, SB_TEXT, &texts.kernel, "only the kernels whose demangled names match", "REGEX"},
        {"timeout", 0, 0, SB_TEXT, &texts.timeout,
         "the longest wait for work on the device (default 5s; simulated, 2m)", "TIME"},
        {"record", 0, 0, SB_TEXT, &texts.record, "replay nothing, but log every launch, for `diff`", "FILE"},
        {"until-diff", 0, 0, SB_TEXT, &texts.until_diff,
         "record again and again for up to this long, until a run differs", "TIME"},
        {"ignore", 0, 0, SB_TEXT, &texts.ignore, "with --until-diff, kernels to leave out of the comparison", "REGEX"},
    };
    const GOptionEntry of_replay[] = {
        {"skip", 0, 0, SB_TEXT, &texts.skip, "launches of each kernel and shape to pass over (default 0)", "N"},
        {"count", 0, 0, SB_TEXT, &texts.count, "launches of each kernel and shape to replay (default 3)", "N"},
        {"contract", 0, 0, SB_TEXTS, &texts.contracts, "what must hold (default tolerance); may be repeated", "NAME"},
        {"allow", 0, 0, SB_TEXTS, &texts.waivers, "waive a cause in some kernels; may be repeated",
         "CAUSE,REGEX,REASON"},
        {"workspace", 0, 0, SB_TEXTS, &texts.workspaces,
         "an output of some kernels that nothing reads; may be repeated", "OUTPUT,REGEX"},
        {"atol", 0, 0, SB_TEXT, &texts.atol, "absolute tolerance for floats, in place of the derived one", "X"},
        {"rtol", 0, 0, SB_TEXT, &texts.rtol, "relative tolerance, likewise", "X"},
        {"ulp", 0, 0, SB_TEXT, &texts.ulp, "tolerance in representable steps, likewise", "N"},
    };
    g_autoptr(GArray) entries = sb_entries_new();
    g_array_append_vals(entries, common, G_N_ELEMENTS(common));
    g_array_append_vals(entries, of_replay, G_N_ELEMENTS(of_replay));
    sb_publishing_add_options(&options->publishing, entries);

    options->request.command = sb_parse_program_options(
        pool, arguments, entries,
        (SbUsage){
            .operands = "-- COMMAND...",
            .summary = "Runs a program as it is, repeats the first launches of each of its kernels from the same "
                       "memory, and\ngives each kernel a verdict. It runs on a GPU, or without one on the simulator.",
            .examples =
                "  samebits trace -- python train.py\n"
                "  samebits trace --kernel attention --skip 100 --runs 1000 --json attention.json -- python train.py\n"
                "  samebits trace --record good.record -- python train.py\n"
                "  samebits trace --record flaky.record --until-diff 1h -- python train.py\n",
        });
    g_autoptr(GError) error = NULL;
    options->request.job.required[SB_CONTRACT_TOLERANCE] = !texts.contracts;
    bool parsed = options->request.command && check_mode(&texts, entries, G_N_ELEMENTS(common), &error) &&
                  parse_choice(pool, &texts, options, &error) &&
                  parse_backend(pool, &texts, &options->request, &error) &&
                  parse_tolerance(&texts, &options->request.settings, &error) &&
                  sb_parse_contracts(texts.contracts, &options->request.job, &error) &&
                  sb_parse_waivers(pool, texts.waivers, &options->request.job, &error) &&
                  parse_workspaces(pool, texts.workspaces, &options->request.job, &error) &&
                  sb_publishing_prepare(&options->publishing, pool, &error) && check_files(&texts, options, &error);
    if (error)
        sb_complain("%s", error->message);
    options->request.record = texts.record;
    options->request.settings.records = texts.record;
    return parsed;
}
