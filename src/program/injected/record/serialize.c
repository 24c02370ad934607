#include "program/injected/record/serialize.h"

#include "program/injected/gate.h"
#include "program/injected/record/recorder.h"

static uint32_t number_of(const SbContext *context, CUstream stream)
{
    static SbMap numbers;
    static uint32_t count;
    /* A handle may be used again, and the per-thread stream has one handle for all threads. */
    struct {
        const SbContext *context;
        unsigned long long id;
    } key = {context, 0};
    sb_cuda.cuStreamGetId(stream, &key.id);
    uint32_t *number = sb_map_get(&numbers, &key, sizeof key, sizeof *number);
    if (!*number)
        *number = ++count;
    return *number - 1;
}

const char *sb_serialize_stream(SbContext *context, CUstream stream, uint32_t *number)
{
    *number = number_of(context, stream);
    bool alone = sb_gate_own(), continues = context->active_stream == *number + 1;
    context->active_stream = 0;
    if (!alone)
        return "another thread's call into the driver did not return within the --timeout";
    SbIdleWait wait = continues ? SB_IDLE : sb_context_wait_idle(context, NULL);
    if (wait != SB_IDLE)
        return sb_idle_wait_reason(wait);
    if (!sb_recorder_start(context))
        return "the tracer failed";
    context->active_stream = *number + 1;
    return NULL;
}

void sb_serialize_all(SbContext *context)
{
    context->active_stream = 0;
    /* During a capture the context cannot be waited for, but our own kernels can. */
    if (!sb_gate_own() || sb_context_wait_idle(context, NULL) != SB_IDLE)
        sb_recorder_drain(true);
}
