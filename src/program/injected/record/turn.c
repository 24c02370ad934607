#include "program/injected/record/turn.h"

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

const char *sb_turn_take(SbContext *context, CUstream stream, uint32_t *number)
{
    *number = number_of(context, stream);
    bool alone = sb_gate_own(), continues = context->turn == *number + 1;
    context->turn = 0;
    if (!alone)
        return "another thread's call into the driver did not return within the --timeout";
    SbSettling settling = continues ? SB_SETTLED : sb_context_settle(context, NULL);
    if (settling != SB_SETTLED)
        return sb_settling_reason(settling);
    if (!sb_recorder_start(context))
        return "the tracer failed";
    context->turn = *number + 1;
    return NULL;
}

void sb_turn_interrupt(SbContext *context)
{
    context->turn = 0;
    /* During a capture the context cannot be waited for, but our own kernels can. */
    if (!sb_gate_own() || sb_context_settle(context, NULL) != SB_SETTLED)
        sb_recorder_drain(true);
}
