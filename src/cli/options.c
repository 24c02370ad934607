#include "options.h"

#include <errno.h>
#include <unistd.h>

#include "commands.h"
#include "console.h"
#include "sanitize/sanitize.h"

/* Found out now, not after a night's work. */
static bool can_be_written(const char *path, GError **error)
{
    if (!path)
        return true;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return sb_fail(error, (SbLocation){path, 0}, "is a folder; give the name of a file");
    g_autofree char *folder = g_path_get_dirname(path);
    return access(g_file_test(path, G_FILE_TEST_EXISTS) ? path : folder, W_OK) == 0 ||
           sb_fail(error, (SbLocation){path, 0}, "cannot be written: %s", g_strerror(errno));
}

/* A number of seconds, or one with the unit s, m or h. */
static bool parse_duration(const char *option, const char *text, double *seconds, GError **error)
{
    enum { LONGEST = 366 * 24 * 3600 };
    if (!text)
        return true;
    char *unit;
    *seconds = g_ascii_strtod(text, &unit);
    *seconds *= *unit == 'h' ? 3600 : *unit == 'm' ? 60 : 1;
    return (*seconds > 0 && *seconds <= LONGEST && (!*unit || (strchr("smh", *unit) && !unit[1]))) ||
           sb_fail(error, SB_NOWHERE, "%s is \"%s\"; give a time such as 30, 30s, 5m or 8h", option, text);
}

static bool check_evidence(SbRunOptions *options, GError **error)
{
    enum { SIM_SECONDS = 10 };
    if (options->no_plain && options->no_disturb)
        return sb_fail(
            error, SB_NOWHERE,
            "--no-plain and --no-disturb leave nothing to run on the GPU; --backend sim uses the simulator alone");
    options->sim_seconds = SIM_SECONDS;
    return parse_duration("--sim-budget", options->sim_budget, &options->sim_seconds, error) &&
           parse_duration("--until-diff", options->until_diff, &options->until_seconds, error) &&
           (!options->sanitize || (options->sanitizer = sb_sanitizer_find(error)));
}

static bool check(SbRunOptions *options, GError **error)
{
    if (!options->paths[0])
        return sb_fail(error, SB_NOWHERE,
                       "run needs an experiment, or a folder of them; `samebits init KERNEL.cu` drafts one");
    for (char **setting = options->set; setting && *setting; setting++)
        if (!strchr(*setting, '='))
            return sb_fail(error, SB_NOWHERE, "--set is \"%s\"; give a name and a value, as in --set n=4096", *setting);
    return sb_parse_count("--device", options->device, INT16_MAX, &options->ordinal, error) &&
           can_be_written(options->json, error) && check_evidence(options, error);
}

bool sb_run_options_parse(SbRunOptions *options, char **arguments)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME, texts = G_OPTION_ARG_FILENAME_ARRAY, flag = G_OPTION_ARG_NONE;
    const GOptionEntry entries[] = {
        {"backend", 0, 0, text, &options->backend, "auto (the GPU if there is one), gpu or sim", "NAME"},
        {"device", 0, 0, text, &options->device, "the GPU to use (default 0)", "N"},
        {"runs", 0, 0, text, &options->runs, "runs per cell", "N"},
        {"seed", 0, 0, text, &options->seed, "seed of the inputs and the schedules", "S"},
        {"blocks", 0, 0, text, &options->blocks, "block sizes, such as 64,256 or 16x16,32x8", "LIST"},
        {"archs", 0, 0, text, &options->archs, "architectures, such as sm_80,sm_90", "LIST"},
        {"set", 0, 0, texts, &options->set, "replace a param; may be repeated", "NAME=VALUE"},
        {"variant", 0, 0, texts, &options->variants, "run only this variant; may be repeated", "NAME"},
        {"until-diff", 0, 0, text, &options->until_diff, "go on for up to this long a variant, until a run differs",
         "TIME"},
        {"no-plain", 0, 0, flag, &options->no_plain, "on a GPU, leave out the runs of the untouched code", NULL},
        {"no-disturb", 0, 0, flag, &options->no_disturb, "on a GPU, leave out the disturbed runs", NULL},
        {"no-sim", 0, 0, flag, &options->no_sim, "on a GPU, leave out the simulator's race check", NULL},
        {"sim-budget", 0, 0, text, &options->sim_budget, "the time for that check, a variant (default 10s)", "TIME"},
        {"sanitize", 0, 0, flag, &options->sanitize, "also run NVIDIA's compute-sanitizer", NULL},
        {"save", 0, 0, text, &options->save, "write each output's worst run as .npy", "FOLDER"},
        {"json", 0, 0, text, &options->json, "write the result", "FILE"},
        {"verbose", 'v', 0, flag, &options->verbose, "show every finding, and every cell's statistics", NULL},
        {0},
    };
    options->paths = sb_parse_arguments(
        arguments,
        (SbUsage){
            .operands = "EXPERIMENT.yaml|FOLDER...",
            .summary = "Runs each variant many times for every block size and architecture, and gives it a verdict.",
            .examples = "  samebits run experiments/sum.yaml\n"
                        "  samebits run flaky.yaml --until-diff 10m --save worst\n"
                        "  samebits run experiments --json nightly.json\n"
                        "  samebits run experiments/sum.yaml --variant atomic --runs 1000 --set n=4096 --verbose\n",
            .options = entries,
        });
    g_autoptr(GError) error = NULL;
    if (options->paths && !check(options, &error))
        sb_complain("%s", error->message);
    return options->paths && !error;
}

void sb_run_options_clear(SbRunOptions *options)
{
    char *texts[] = {options->backend,    options->device, options->runs,     options->seed,
                     options->blocks,     options->archs,  options->json,     options->sim_budget,
                     options->until_diff, options->save,   options->sanitizer};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(options->paths);
    g_strfreev(options->set);
    g_strfreev(options->variants);
}

SbOverrides sb_run_overrides(const SbRunOptions *options)
{
    return (SbOverrides){options->runs, options->seed, options->blocks, options->archs,
                         (const char *const *)options->set};
}
