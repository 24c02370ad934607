#include <stdio.h>

#include "commands.h"
#include "console.h"
#include "experiment/draft/draft.h"

SbExit sb_command_init(char **arguments)
{
    g_auto(GStrv) sources = sb_parse_arguments(
        arguments, (SbUsage){
                       .operands = "KERNEL.cu|.ptx",
                       .summary = "Prints a commented experiment, drafted from the signatures of the file's kernels.",
                       .examples = "  samebits init kernel.cu > kernel.yaml\n",
                   });
    if (!sources)
        return SB_EXIT_INCOMPLETE;
    if (g_strv_length(sources) != 1) {
        sb_complain("init takes one source file, as in `samebits init kernel.cu > kernel.yaml`");
        return SB_EXIT_INCOMPLETE;
    }
    g_autoptr(GError) error = NULL;
    g_autofree char *draft = sb_draft_experiment(sources[0], &error);
    if (!draft) {
        sb_complain("%s", error->message);
        return SB_EXIT_INCOMPLETE;
    }
    fputs(draft, stdout);
    return SB_EXIT_PASSED;
}
