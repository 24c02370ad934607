#include "options.h"

#include "console.h"
#include "run/sanitize/sanitize.h"

static bool check_evidence(SbRunOptions *options, GError **error)
{

    if (options->no_plain && options->no_disturb)
        return sb_fail(
            error, SB_NOWHERE,
            "--no-plain and --no-disturb leave nothing to run on the GPU; --backend sim uses the simulator alone");

    return sb_parse_duration("--sim-budget", options->sim_budget, &options->request.sim_seconds, error) &&
           sb_parse_duration("--until-diff", options->until_diff, &options->request.until_seconds, error);
}

static bool check_backend(SbRunOptions *options, SbPool *pool, const char *default_backend, GError **error)
{
    const char *typed = options->backend ? options->backend : default_backend;
    options->request.backend = sb_pool_own(pool, g_ascii_strdown(typed, -1), g_free);
    return g_strv_contains((const char *[]){"auto", "gpu", "sim", NULL}, options->request.backend) ||
           sb_fail(error, SB_NOWHERE, "--backend is \"%s\"; give auto, gpu or sim", typed);
}

static bool check_shared(SbRunOptions *options, SbPool *pool, GError **error)
{
    if (!options->request.paths[0])
        return sb_fail(error, SB_NOWHERE,
                       "%s needs an experiment, or a folder of them; `samebits init KERNEL.cu` drafts one",
                       g_get_prgname() + strlen("samebits "));
    for (char **setting = options->set; setting && *setting; setting++)
        if (!strchr(*setting, '='))
            return sb_fail(error, SB_NOWHERE, "--set is \"%s\"; give a name and a value, as in --set n=4096", *setting);
    for (char **sweep = options->sweeps; sweep && *sweep; sweep++)
        if (!strchr(*sweep, '='))
            return sb_fail(error, SB_NOWHERE,
                           "--sweep is \"%s\"; give a name and its values, as in --sweep rows=1,8,64", *sweep);
    return sb_publishing_prepare(&options->publishing, pool, error) && check_evidence(options, error);
}

static bool parse_devices(SbRunOptions *options, SbPool *pool, GError **error)
{
    enum { MOST_DEVICES = 256 };
    if (options->device && g_ascii_strcasecmp(options->device, "all") == 0)
        return true;
    g_auto(GStrv) items = g_strsplit(options->device ? options->device : "0", ",", MOST_DEVICES);
    bool valid = items[0];
    for (char **item = items; *item && valid; item++) {
        uint64_t ordinal = 0;
        valid = sb_parse_count("--device", g_strstrip(*item), INT16_MAX, &ordinal, NULL);
        *SB_APPEND(pool, options->request.ordinals, options->request.ordinal_count) = (int)ordinal;
    }
    return valid ||
           sb_fail(error, SB_NOWHERE, "--device is \"%s\"; give a whole number from 0, a list such as 0,1, or all",
                   options->device);
}

static bool parse_shard(SbRunOptions *options, GError **error)
{
    if (!options->shard)
        return true;
    g_auto(GStrv) halves = g_strsplit(options->shard, "/", 2);
    uint64_t index, count;
    if (g_strv_length(halves) != 2 || !sb_parse_count("", g_strstrip(halves[0]), SB_MOST_SHARDS, &index, NULL) ||
        !sb_parse_count("", g_strstrip(halves[1]), SB_MOST_SHARDS, &count, NULL) || index >= count)
        return sb_fail(error, SB_NOWHERE, "--shard is \"%s\"; give I/N, with I from 0 to N - 1 and N up to %d",
                       options->shard, SB_MOST_SHARDS);
    options->request.part = (SbShard){.index = index, .count = count};
    return true;
}

static void add_work_options(SbRunOptions *options, GArray *entries)
{
    const GOptionEntry work[] = {
        {"runs", 0, 0, SB_TEXT, &options->runs, "runs per cell", "N"},
        {"seed", 0, 0, SB_TEXT, &options->seed, "seed of the inputs and the schedules", "S"},
        {"blocks", 0, 0, SB_TEXT, &options->blocks, "block sizes, such as 64,256 or 16x16,32x8", "LIST"},
        {"archs", 0, 0, SB_TEXT, &options->archs, "architectures, such as sm_80,sm_90", "LIST"},
        {"set", 0, 0, SB_TEXTS, &options->set, "replace a param; may be repeated", "NAME=VALUE"},
        {"sweep", 0, 0, SB_TEXTS, &options->sweeps, "sweep a param or sm_count, as in rows=1,8,64; may be repeated",
         "NAME=LIST"},
        {"variant", 0, 0, SB_TEXTS, &options->variants, "run only this variant; may be repeated", "NAME"},
        {"until-diff", 0, 0, SB_TEXT, &options->until_diff, "go on for up to this long a variant, until a run differs",
         "TIME"},
        {"no-plain", 0, 0, SB_FLAG, &options->no_plain, "on a GPU, leave out the runs of the untouched code", NULL},
        {"no-disturb", 0, 0, SB_FLAG, &options->no_disturb, "on a GPU, leave out the disturbed runs", NULL},
        {"no-sim", 0, 0, SB_FLAG, &options->no_sim, "on a GPU, leave out the simulator's race check", NULL},
        {"sim-budget", 0, 0, SB_TEXT, &options->sim_budget, "the time for that check, a variant (default 10s)", "TIME"},
        {"sanitize", 0, 0, SB_FLAG, &options->sanitize, "also run NVIDIA's compute-sanitizer", NULL},
    };
    g_array_append_vals(entries, work, G_N_ELEMENTS(work));
}

/* The options that say what to check, as they would be typed; not those that say where, or what to write. */
static char **work_words(const SbRunOptions *options)
{
    SbRunOptions copy = *options;
    g_autoptr(GArray) entries = sb_entries_new();
    add_work_options(&copy, entries);
    GPtrArray *words = g_ptr_array_new();
    for (const GOptionEntry *entry = (void *)entries->data; entry->long_name; entry++) {
        if (entry->arg == SB_FLAG && *(gboolean *)entry->arg_data)
            g_ptr_array_add(words, g_strconcat("--", entry->long_name, NULL));
        char *one[] = {entry->arg == SB_TEXT ? *(char **)entry->arg_data : NULL, NULL};
        for (char **value = entry->arg == SB_TEXTS ? *(char ***)entry->arg_data : one; value && *value; value++)
            g_ptr_array_add(words, g_strconcat("--", entry->long_name, "=", *value, NULL));
    }
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, false);
}

static void fill_request(SbRunOptions *options, SbPool *pool)
{
    SbSessionRequest *request = &options->request;
    request->variants = options->variants;
    request->overrides = (SbOverrides){options->runs,
                                       options->seed,
                                       options->blocks,
                                       options->archs,
                                       (const char *const *)options->set,
                                       (const char *const *)options->sweeps};
    request->no_plain = options->no_plain;
    request->no_disturb = options->no_disturb;
    request->no_sim = options->no_sim;
    request->sim_budget = options->sim_budget;
    request->until_diff = options->until_diff;
    request->words = sb_pool_own(pool, work_words(options), (GDestroyNotify)g_strfreev);
    request->save = options->save;
    request->fresh = options->fresh;
    request->files = options->publishing.reports.uses;
    request->listener = sb_console;
}

bool sb_shared_options_parse(SbRunOptions *options, SbPool *pool, char **arguments, const char *default_backend,
                             const GOptionEntry *entries, SbUsage usage)
{
    g_autoptr(GArray) all = sb_entries_new();
    for (; entries->long_name; entries++)
        g_array_append_vals(all, entries, 1);
    add_work_options(options, all);
    const GOptionEntry others[] = {
        {"save", 0, 0, SB_TEXT, &options->save, "write each output's worst run as .npy", "FOLDER"},
        {"fresh", 0, 0, SB_FLAG, &options->fresh, "do not resume where an unfinished attempt stopped", NULL},
    };
    g_array_append_vals(all, others, G_N_ELEMENTS(others));
    sb_publishing_add_options(&options->publishing, all);
    options->request.paths = sb_parse_options(pool, arguments, all, usage);
    g_autoptr(GError) error = NULL;
    if (options->request.paths &&
        !(check_shared(options, pool, &error) && check_backend(options, pool, default_backend, &error)))
        sb_complain("%s", error->message);
    fill_request(options, pool);
    return options->request.paths && !error;
}

bool sb_run_options_parse(SbRunOptions *options, SbPool *pool, char **arguments)
{
    const GOptionEntry entries[] = {
        {"backend", 0, 0, SB_TEXT, &options->backend, "auto (the GPU if there is one), gpu or sim", "NAME"},
        {"device", 0, 0, SB_TEXT, &options->device, "the GPU to use (default 0), a list such as 0,1, or all", "N"},
        {"shard", 0, 0, SB_TEXT, &options->shard, "run only part I of N, counted from 0", "I/N"},
        {0},
    };
    SbUsage usage = {
        .operands = "EXPERIMENT.yaml|FOLDER...",
        .summary = "Runs each variant many times for every block size and architecture, and gives it a verdict.",
        .examples = "  samebits run experiments/sum.yaml\n"
                    "  samebits run experiments/rms_norm.yaml --sweep rows=1,8,64\n"
                    "  samebits run flaky.yaml --until-diff 10m --save worst\n"
                    "  samebits run experiments --device all --baseline last-night.json --json tonight.json\n"
                    "  samebits run experiments/sum.yaml --variant atomic --runs 1000 --set n=4096 --verbose\n",
    };
    if (!sb_shared_options_parse(options, pool, arguments, "auto", entries, usage))
        return false;
    g_autoptr(GError) error = NULL;
    if (parse_devices(options, pool, &error) && parse_shard(options, &error) && options->sanitize)
        options->request.sanitizer = sb_pool_own(pool, sb_sanitizer_find(&error), g_free);
    if (error)
        sb_complain("%s", error->message);
    return !error;
}
