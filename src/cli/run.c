#include <stdio.h>

#include "base/interrupt.h"
#include "commands.h"
#include "console.h"
#include "report/terminal.h"
#include "result/store.h"
#include "session.h"

static void session_clear(SbSession *session)
{
    sb_machine_clear(&session->machine);
    sb_pool_free(session->pool);
    sb_run_options_clear(&session->options);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SbSession, session_clear)

static void examine_all(SbSession *session, const GArray *tasks)
{
    SbResult *result = &session->result;
    for (unsigned i = 0; i < tasks->len && !sb_interrupted(); i++) {
        const SbTask *task = &g_array_index(tasks, SbTask, i);
        g_autofree char *place = g_strdup_printf("%u/%u", i + 1, tasks->len);
        g_autoptr(GError) error = NULL;
        SbRecord record;
        if (sb_session_examine(session, task, place, &record, &error)) {
            *SB_APPEND(session->pool, result->kernels, result->kernel_count) = record;
            if (session->options.save)
                sb_save_worst(session->options.save, &record, &error);
        }
        if (error && !sb_interrupted()) {
            g_prefix_error(&error, "%s/%s: ", task->job->experiment, task->job->variant);
            sb_session_problem(session, error);
        }
    }
    if (sb_interrupted()) {
        g_autoptr(GError) error = NULL;
        sb_error_set(&error, SB_NOWHERE, "interrupted after %zu of %u variants", result->kernel_count, tasks->len);
        sb_session_problem(session, error);
    }
}

static SbExit status_of(const SbResult *result)
{
    SbExit status = result->problem_count > 0 || result->kernel_count == 0 ? SB_EXIT_INCOMPLETE : SB_EXIT_PASSED;
    for (const SbRecord *record = result->kernels; record < result->kernels + result->kernel_count; record++) {
        status = MAX(status, record->passed ? SB_EXIT_PASSED : SB_EXIT_BROKEN);
        if (record->checks.sanitizer == SB_CHECK_UNSUPPORTED)
            status = SB_EXIT_INCOMPLETE;
        for (const SbCause *cause = record->causes; cause < record->causes + record->cause_count; cause++)
            if (*cause == SB_CAUSE_COMPILE || *cause == SB_CAUSE_LAUNCH || *cause == SB_CAUSE_UNSUPPORTED)
                status = SB_EXIT_INCOMPLETE;
    }
    return status;
}

SbExit sb_command_run(char **arguments)
{
    g_auto(SbSession) session = {.pool = sb_pool_new()};
    if (!sb_run_options_parse(&session.options, arguments))
        return SB_EXIT_INCOMPLETE;
    g_autoptr(GArray) tasks = sb_session_prepare(&session);
    examine_all(&session, tasks);
    sb_progress_clear();

    /* The file first, since a closed pipe on standard output ends the process; and even if nothing ran, so that an
     * earlier result is not taken for this one. */
    g_autoptr(GError) error = NULL;
    if (session.options.json && !sb_result_write(&session.result, session.options.json, &error))
        sb_session_problem(&session, error);
    g_autofree char *text =
        sb_report_terminal(&session.result, (SbTerminalStyle){sb_stdout_wants_colour(), session.options.verbose});
    fputs(text, stdout);
    return status_of(&session.result);
}
