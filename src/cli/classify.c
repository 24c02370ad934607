#include <unistd.h>

#include "console.h"
#include "program_options.h"
#include "publish.h"
#include "run/playback/playback.h"

static bool classify(SbPool *pool, char **paths, char **contracts, SbPublishing *publishing, SbResult *result,
                     GError **error)
{
    if (g_strv_length(paths) != 1 || isatty(STDIN_FILENO))
        return sb_fail(error, SB_NOWHERE, "classify needs one description, and the arrays on its standard input");
    SbDescription description;
    SbTraceJob demands = {.required[SB_CONTRACT_TOLERANCE] = !contracts};
    if (!sb_parse_contracts(contracts, &demands, error) || !sb_publishing_prepare(publishing, pool, error) ||
        !sb_file_uses_read(publishing->reports.uses, paths[0], error) ||
        !sb_description_read(pool, paths[0], &description, error))
        return false;
    memcpy(description.job.policy.required, demands.required, sizeof demands.required);
    return sb_playback(pool, &description, stdin, SB_APPEND(pool, result->kernels, result->kernel_count), error);
}

SbExit sb_command_classify(char **arguments)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbPublishing publishing = {0};
    char **contracts = NULL;
    const GOptionEntry contract = {
        "contract", 0, 0, SB_TEXTS, &contracts, "what must hold (default tolerance); may be repeated", "NAME"};
    g_autoptr(GArray) entries = sb_entries_new();
    g_array_append_val(entries, contract);
    sb_publishing_add_options(&publishing, entries);
    char **paths = sb_parse_options(
        pool, arguments, entries,
        (SbUsage){
            .operands = "DESCRIPTION.yaml",
            .summary = "Reads the outputs of repeated runs from the standard input, and gives them a verdict. It sees "
                       "no code, so it\nchecks no races. Python's samebits.repeat() sends it what a function returns.",
            .examples = "  ./solver --dump-runs | samebits classify solver.yaml --contract bitwise\n",
        });
    if (!paths)
        return SB_EXIT_INCOMPLETE;
    g_autoptr(GError) error = NULL;
    SbResult result = {0};
    if (classify(pool, paths, contracts, &publishing, &result, &error))
        return sb_publish(pool, &publishing, &result, NULL);
    sb_complain("%s", error->message);
    return SB_EXIT_INCOMPLETE;
}
