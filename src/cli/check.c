#include "check_tests.h"
#include "console.h"
#include "program_options.h"
#include "publish.h"
#include "run/checking/checking.h"

typedef struct {
    char *backend, *kernel, *arch, *devices, *seed, *timeout, *capture;
    char **contracts, **waivers;
} Texts;

static bool parse_backend(const char *backend, GError **error)
{
    if (!backend || g_ascii_strcasecmp(backend, "auto") == 0) {
        sb_complain("the program's kernels run on the simulator");
        return true;
    }
    if (g_ascii_strcasecmp(backend, "gpu") == 0)
        return sb_fail(error, SB_NOWHERE,
                       "check runs only on the simulator; `samebits trace` repeats a program's launches on a GPU");
    return g_ascii_strcasecmp(backend, "sim") == 0 ||
           sb_fail(error, SB_NOWHERE, "--backend is \"%s\"; give auto, gpu or sim", backend);
}

/* `entries` from `first` on need one result of the whole program. */
static bool check_per_test(const GArray *entries, unsigned first, GError **error)
{
    for (unsigned i = first; i < entries->len; i++)
        if (sb_option_is_given(&g_array_index(entries, GOptionEntry, i)))
            return sb_fail(error, SB_NOWHERE, "--%s needs one result, and --per-test gives each test its own",
                           g_array_index(entries, GOptionEntry, i).long_name);
    return true;
}

static bool parse(SbPool *pool, char **arguments, SbCheckRequest *request, SbPublishing *publishing, gboolean *per_test,
                  GError **error)
{
    Texts texts = {0};
    const GOptionEntry own[] = {
        {"backend", 0, 0, SB_TEXT, &texts.backend, "auto (the default) or sim; both simulate", "NAME"},
        {"arch", 0, 0, SB_TEXT, &texts.arch, "the GPU to simulate (default sm_90)", "ARCH"},
        {"devices", 0, 0, SB_TEXT, &texts.devices, "how many of them the program sees (default 1)", "N"},
        {"kernel", 0, 0, SB_TEXT, &texts.kernel, "check only the kernels whose demangled names match", "REGEX"},
        {"seed", 0, 0, SB_TEXT, &texts.seed, "decides the schedules (default 0)", "S"},
        {"timeout", 0, 0, SB_TEXT, &texts.timeout, "stop the program after this long, and report what was found",
         "TIME"},
        {"contract", 0, 0, SB_TEXTS, &texts.contracts, "what must hold besides having no defect; may be repeated",
         "NAME"},
        {"allow", 0, 0, SB_TEXTS, &texts.waivers, "waive a cause in some kernels; may be repeated",
         "CAUSE,REGEX,REASON"},
        {"per-test", 0, 0, SB_FLAG, per_test, "the command is pytest with --samebits, which asks after each test",
         NULL},
        {"capture", 0, 0, SB_TEXT, &texts.capture, "write an experiment for each kernel, with its real inputs",
         "FOLDER"},
    };
    g_autoptr(GArray) entries = sb_entries_new();
    g_array_append_vals(entries, own, G_N_ELEMENTS(own));
    sb_publishing_add_options(publishing, entries);
    request->command = sb_parse_program_options(
        pool, arguments, entries,
        (SbUsage){
            .operands = "-- COMMAND...",
            .summary = "Runs a CUDA program as it is on a simulated GPU, and finds its races: within kernels, between "
                       "streams,\nand with the host. Build it with -lineinfo -g to get lines.",
            .examples = "  samebits check -- ./program\n"
                        "  samebits check --arch sm_80 --html report.html -- ./program --size 4096\n"
                        "  samebits check --capture captured -- ./program\n"
                        "  samebits check --junit races.xml -- ctest --test-dir build\n",
        });
    request->capture = texts.capture;
    return request->command && (!*per_test || check_per_test(entries, G_N_ELEMENTS(own) - 1, error)) &&
           sb_parse_simulated_device(texts.arch, texts.devices, &request->settings.facts, error) &&
           sb_parse_count("--seed", texts.seed, INT64_MAX, &request->settings.seed, error) &&
           sb_parse_duration("--timeout", texts.timeout, &request->timeout, error) &&
           sb_parse_pattern(pool, "--kernel", texts.kernel, &request->settings.kernels, error) &&
           sb_parse_contracts(texts.contracts, &request->job, error) &&
           sb_parse_waivers(pool, texts.waivers, &request->job, error) &&
           sb_publishing_prepare(publishing, pool, error) &&
           sb_note_command_files(publishing->reports.uses, request->command, error) &&
           parse_backend(texts.backend, error);
}

SbExit sb_command_check(char **arguments)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GError) error = NULL;
    SbCheckRequest request = {.listener = sb_console};
    SbPublishing publishing = {0};
    SbResult result;
    gboolean per_test = false;
    SbExit status = SB_EXIT_INCOMPLETE;
    bool is_parsed = parse(pool, arguments, &request, &publishing, &per_test, &error);
    if (is_parsed && per_test)
        status = (SbExit)sb_check_tests(pool, &request, &error);
    else if (is_parsed && sb_check_program(pool, &request, &result, &error))
        status = sb_publish(pool, &publishing, &result, NULL);
    if (error)
        sb_complain("%s", error->message);
    return status;
}
