#include "run/session/run.h"

#include "console.h"
#include "options.h"
#include "run/session/journal.h"

SbExit sb_command_run(char **arguments)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbRunOptions options = {0};
    if (!sb_run_options_parse(&options, pool, arguments))
        return SB_EXIT_INCOMPLETE;
    SbSessionRequest *request = &options.request;
    const char *report = sb_report_files_first_regular(&options.publishing.reports);
    request->journal = report ? sb_journal_folder(pool, report) : NULL;

    SbResult result = {0};
    SbRunEnd end = sb_run(pool, request, &result);
    sb_progress_clear();
    if (end == SB_RUN_REFUSED)
        return SB_EXIT_INCOMPLETE;
    bool written;
    SbExit status = sb_publish(pool, &options.publishing, &result, &written);
    if (request->journal && end == SB_RUN_FINISHED && written)
        sb_journal_remove(request->journal);
    return status;
}
