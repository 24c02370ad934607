#include <inttypes.h>
#include <stdio.h>

#include "console.h"
#include "trace_options.h"

static SbExit replay(SbPool *pool, const SbTraceOptions *options, GError **error)
{
    SbResult result;
    return sb_trace_replay(pool, &options->request, &result, error)
               ? sb_publish(pool, &options->publishing, &result, NULL)
               : SB_EXIT_INCOMPLETE;
}

static SbExit record(SbPool *pool, const SbTraceRequest *request, GError **error)
{
    SbRecording recording;
    if (!sb_trace_record(pool, request, &recording, error))
        return SB_EXIT_INCOMPLETE;
    SbExit status = SB_EXIT_PASSED;
    if (recording.runs > 1) {
        printf("Run %" PRIu64 " (%s) against the first (%s):\n", recording.runs, recording.last_path, request->record);
        status = sb_print_divergence(recording.divergence);
    }
    return recording.complete ? status : SB_EXIT_INCOMPLETE;
}

SbExit sb_command_trace(char **arguments)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbTraceOptions options = {.request.listener = sb_console};
    if (!sb_trace_options_parse(&options, pool, arguments))
        return SB_EXIT_INCOMPLETE;
    g_autoptr(GError) error = NULL;
    SbExit status = options.request.record ? record(pool, &options.request, &error) : replay(pool, &options, &error);
    if (error)
        sb_complain("%s", error->message);
    return status;
}
