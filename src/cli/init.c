#include <stdio.h>

#include "base/interrupt.h"
#include "commands.h"
#include "console.h"
#include "run/drafting/drafting.h"

static const char summary[] =
    "Prints a commented experiment, drafted from the file's kernels and launches, and tried on the simulator.";

SbExit sb_command_init(char **arguments)
{
    g_autofree char *budget = NULL;
    gboolean no_trial = false;
    const GOptionEntry options[] = {
        {"trial-budget", 0, 0, SB_TEXT, &budget, "processor time for the trial (default 30s)", "TIME"},
        {"no-trial", 0, 0, SB_FLAG, &no_trial, "print the first guesses, and run nothing", NULL},
        {0},
    };
    g_auto(GStrv) sources = sb_parse_arguments(
        arguments, (SbUsage){"KERNEL.cu|.ptx", summary, "  samebits init kernel.cu > kernel.yaml\n", options});
    if (!sources)
        return SB_EXIT_INCOMPLETE;
    if (g_strv_length(sources) != 1) {
        sb_complain("init takes one source file, as in `samebits init kernel.cu > kernel.yaml`");
        return SB_EXIT_INCOMPLETE;
    }
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GError) error = NULL;
    SbTrialRequest trial = {SB_TRIAL_SECONDS, sb_progress, sb_complain};
    SbDraftExperiment *draft = sb_parse_duration("--trial-budget", budget, &trial.seconds, &error)
                                   ? sb_draft_new(pool, sources[0], &error)
                                   : NULL;
    if (!draft) {
        sb_complain("%s", error->message);
        return SB_EXIT_INCOMPLETE;
    }
    if (!no_trial)
        sb_draft_try(pool, &trial, draft);
    sb_progress_clear();
    g_autofree char *text = sb_draft_text(draft);
    fputs(text, stdout);
    return sb_interrupted() ? SB_EXIT_INCOMPLETE : SB_EXIT_PASSED;
}
