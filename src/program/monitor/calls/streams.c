#include "program/monitor/calls/streams.h"

#include "program/injected/log.h"
#include "program/monitor/sampling.h"

typedef struct {
    SbHandle id, stack; /* the server hears of it at its first use, since frameworks make many in advance */
} Stream;

static SbMap streams, events;
static unsigned used_count;

static SbHandle stack_if_awake(void)
{
    return sb_sampling_is_awake() ? sb_standin_stack() : 0;
}

/* A device's contexts count as one. That orders more than CUDA promises, and so gives no false alarm. */
static Stream *stream_of(const SbContext *context, CUstream handle)
{
    /* A later thread may get this one's pthread_t. */
    static _Thread_local SbHandle thread;
    thread = thread ? thread : sb_new_handle();
    bool is_default = handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
    const uint64_t key[] = {(uintptr_t)handle, is_default ? context->device : 0,
                            handle == CU_STREAM_PER_THREAD ? thread : 0};
    return sb_map_get(&streams, key, sizeof key, sizeof(Stream));
}

static SbHandle announce(uint32_t device, SbStreamRole role, SbHandle stack)
{
    SbHandle id = sb_new_handle();
    sb_tell((SbDeviceRequest){SB_ASK_CREATE_STREAM, id, .stack = stack, .new_stream = {device, role}}, NULL, 0);
    used_count++;
    return id;
}

static CUdevice device_of(CUcontext handle, const SbContext *current)
{
    CUdevice device = current->device;
    if (handle && handle != current->handle && SB_TRY(cuCtxPushCurrent, handle)) {
        sb_cuda.cuCtxGetDevice(&device);
        sb_cuda.cuCtxPopCurrent(&handle);
    }
    return device;
}

SbHandle sb_stream_id(const SbContext *context, CUstream handle)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (!context || (sb_capture_count > 0 && SB_TRY(cuStreamIsCapturing, handle, &status) && status))
        return 0;
    Stream *stream = stream_of(context, handle);
    if (stream->id)
        return stream->id;
    unsigned flags = 0;
    CUcontext owner = NULL;
    sb_cuda.cuStreamGetFlags(handle, &flags);
    sb_cuda.cuStreamGetCtx(handle, &owner);
    SbStreamRole role = handle == CU_STREAM_LEGACY       ? SB_STREAM_ROLE_LEGACY
                        : handle == CU_STREAM_PER_THREAD ? SB_STREAM_ROLE_PER_THREAD
                        : flags & CU_STREAM_NON_BLOCKING ? SB_STREAM_ROLE_NON_BLOCKING
                                                         : SB_STREAM_ROLE_BLOCKING;
    return stream->id = announce(device_of(owner, context), role, stream->stack);
}

SbHandle sb_new_graph_stream(const SbContext *context)
{
    return announce(context->device, SB_STREAM_ROLE_GRAPH, 0);
}

bool sb_has_several_streams(void)
{
    return used_count > 1;
}

SbHandle sb_event_id(CUevent event)
{
    SbHandle *id = sb_map_get(&events, &event, sizeof event, sizeof *id);
    return *id = *id ? *id : sb_new_handle();
}

void sb_tell_record(SbHandle event, SbHandle stream)
{
    sb_tell((SbDeviceRequest){SB_ASK_RECORD_EVENT, event, stream, .stack = stack_if_awake()}, NULL, 0);
}

void sb_tell_stream_wait(SbHandle stream, SbHandle event)
{
    sb_tell((SbDeviceRequest){SB_ASK_STREAM_WAIT, event, stream, .stack = stack_if_awake()}, NULL, 0);
}

void sb_tell_host_wait(SbWaitTarget target, SbHandle id)
{
    sb_tell((SbDeviceRequest){SB_ASK_WAIT, id, .stack = stack_if_awake(), .wait.target = target}, NULL, 0);
}

SbHandle sb_call_stream_id(const SbCall *call, CUstream stream)
{
    return sb_stream_id(sb_context_current(), sb_call_stream(call, stream));
}

/* The functions that share this begin with the same argument. */
static void created(const SbCall *call)
{
    *stream_of(NULL, *((const cuStreamCreate_params *)call->params)->phStream) = (Stream){0, sb_standin_stack()};
}

static void destroyed(const SbCall *call)
{
    Stream *stream = stream_of(NULL, ((const cuStreamDestroy_v2_params *)call->params)->hStream);
    if (stream->id)
        sb_tell((SbDeviceRequest){SB_ASK_DESTROY_STREAM, .id = stream->id}, NULL, 0);
    *stream = (Stream){0};
}

static void recorded(const SbCall *call)
{
    const cuEventRecord_params *p = call->params;
    SbHandle stream = sb_call_stream_id(call, p->hStream);
    if (stream)
        sb_tell_record(sb_event_id(p->hEvent), stream);
}

static void record_device(SbHandle event, CUcontext handle)
{
    const SbContext *context = sb_context_current();
    if (context)
        sb_tell((SbDeviceRequest){SB_ASK_RECORD_EVENT, event, .recorded_device = device_of(handle, context)}, NULL, 0);
}

static void recorded_context(const SbCall *call)
{
    const cuCtxRecordEvent_params *p = call->params;
    record_device(sb_event_id(p->hEvent), p->hCtx);
}

static void recorded_green_context(const SbCall *call)
{
    record_device(sb_event_id(((const cuCtxRecordEvent_params *)call->params)->hEvent), NULL);
}

/* On entry, since another thread may be given the handle before this call's exit. */
static void destroying_event(const SbCall *call)
{
    CUevent event = ((const cuEventDestroy_v2_params *)call->params)->hEvent;
    sb_tell((SbDeviceRequest){SB_ASK_DESTROY_EVENT, .id = sb_event_id(event)}, NULL, 0);
}

static void stream_waited(const SbCall *call)
{
    const cuStreamWaitEvent_params *p = call->params;
    SbHandle stream = sb_call_stream_id(call, p->hStream);
    if (stream)
        sb_tell_stream_wait(stream, sb_event_id(p->hEvent));
}

/* All of the context's later work follows the event, as it would if the host had waited. */
static void context_waited(const SbCall *call)
{
    sb_tell_host_wait(SB_WAIT_EVENT, sb_event_id(((const cuCtxWaitEvent_params *)call->params)->hEvent));
}

/* What sets the value is not followed, so it may be anything that has been enqueued. */
static void wait_for_all_so_far(const SbCall *call, CUstream handle)
{
    SbHandle stream = sb_call_stream_id(call, handle), event = sb_event_id(NULL);
    if (!stream)
        return;
    record_device(event, NULL);
    sb_tell_stream_wait(stream, event);
    sb_context_wait_idle(sb_context_current(), NULL);
}

/* The functions that share this begin with the same argument. */
static void waited_for_value(const SbCall *call)
{
    wait_for_all_so_far(call, ((const cuStreamWaitValue32_v2_params *)call->params)->stream);
}

static void waited_for_semaphore(const SbCall *call)
{
    wait_for_all_so_far(call, ((const cuWaitExternalSemaphoresAsync_params *)call->params)->stream);
}

/* On entry, since the function may run at once. The functions that share this begin with the same argument. */
static void calling_host(const SbCall *call)
{
    SbHandle stream = sb_call_stream_id(call, ((const cuLaunchHostFunc_params *)call->params)->hStream);
    if (stream)
        sb_tell((SbDeviceRequest){SB_ASK_HOST_CALL, .stream = stream, .stack = sb_standin_stack()}, NULL, 0);
}

/* The program may ignore the error, which is all that tells of a fault in a launch that was not checked. */
static bool has_waited(const SbCall *call)
{
    CUresult result = call->result;
    if (result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_ASSERT ||
        (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED))
        sb_tell((SbDeviceRequest){.ask = SB_ASK_DEVICE_FAILED}, sb_cuda_message(result),
                strlen(sb_cuda_message(result)));
    return result == CUDA_SUCCESS;
}

/* A checked launch has ended when its call returns, so a query would always succeed, and pass for a wait even if the
 * program ignores the answer. The server has the first query of new work fail instead, as it does on the simulator. */
static void tell_query(const SbCall *call, SbWaitTarget target, SbHandle id)
{
    SbDeviceRequest request = {SB_ASK_WAIT, id, .stack = stack_if_awake(), .wait = {target, sb_sampling_is_awake()}};
    if (sb_tell_for_reply(request, NULL, 0).status == CUDA_ERROR_NOT_READY)
        *call->returned = CUDA_ERROR_NOT_READY;
}

/* These two return 0 if the call failed. A query has the same argument as a wait. */
static SbHandle awaited_stream(const SbCall *call)
{
    return has_waited(call) ? sb_call_stream_id(call, ((const cuStreamSynchronize_params *)call->params)->hStream) : 0;
}

static SbHandle awaited_event(const SbCall *call)
{
    return has_waited(call) ? sb_event_id(((const cuEventSynchronize_params *)call->params)->hEvent) : 0;
}

static void synchronized_stream(const SbCall *call)
{
    SbHandle stream = awaited_stream(call);
    if (stream)
        sb_tell_host_wait(SB_WAIT_STREAM, stream);
}

static void synchronized_event(const SbCall *call)
{
    SbHandle event = awaited_event(call);
    if (event)
        sb_tell_host_wait(SB_WAIT_EVENT, event);
}

static void queried_stream(const SbCall *call)
{
    SbHandle stream = awaited_stream(call);
    if (stream)
        tell_query(call, SB_WAIT_STREAM, stream);
}

static void queried_event(const SbCall *call)
{
    SbHandle event = awaited_event(call);
    if (event)
        tell_query(call, SB_WAIT_EVENT, event);
}

static void timed(const SbCall *call)
{
    const struct {
        float *milliseconds;
        CUevent start, end;
    } *p = call->params;
    sb_tell_host_wait(SB_WAIT_EVENT, sb_event_id(p->start));
    sb_tell_host_wait(SB_WAIT_EVENT, sb_event_id(p->end));
}

/* Its second version may name another context than the thread's, and the first has no arguments. */
static void synchronized_context(const SbCall *call)
{
    const SbContext *context = has_waited(call) ? sb_context_current() : NULL;
    if (context)
        sb_tell_host_wait(SB_WAIT_DEVICE,
                          device_of(call->is_later_version ? *(const CUcontext *)call->params : NULL, context));
}

const SbHook sb_stream_hooks[] = {
    {"cuStreamCreate*", NULL, created, SB_HOOK_ONLY_WAITS},
    {"cuGreenCtxStreamCreate", NULL, created, SB_HOOK_ONLY_WAITS},
    {"cuStreamDestroy", destroyed, NULL, SB_HOOK_ONLY_WAITS},
    {"cuEventRecord*", NULL, recorded, SB_HOOK_PLAIN},
    {"cuCtxRecordEvent", NULL, recorded_context, SB_HOOK_PLAIN},
    {"cuGreenCtxRecordEvent", NULL, recorded_green_context, SB_HOOK_PLAIN},
    {"cuEventDestroy", destroying_event, NULL, SB_HOOK_ONLY_WAITS},
    {"cuStreamWaitEvent", NULL, stream_waited, SB_HOOK_PLAIN},
    {"cuCtxWaitEvent", NULL, context_waited, SB_HOOK_PLAIN},
    {"cuGreenCtxWaitEvent", NULL, context_waited, SB_HOOK_PLAIN},
    {"cuStreamWaitValue*", NULL, waited_for_value, SB_HOOK_PLAIN},
    {"cuWaitExternalSemaphoresAsync", NULL, waited_for_semaphore, SB_HOOK_PLAIN},
    {"cuStreamBatchMemOp", NULL, waited_for_value, SB_HOOK_PLAIN},
    {"cuLaunchHostFunc", calling_host, NULL, SB_HOOK_PLAIN},
    {"cuStreamAddCallback", calling_host, NULL, SB_HOOK_PLAIN},
    {"cuStreamSynchronize", NULL, synchronized_stream, SB_HOOK_WAITS_FOR_ANY_RESULT},
    {"cuStreamQuery", NULL, queried_stream, SB_HOOK_WAITS_FOR_ANY_RESULT},
    {"cuEventSynchronize", NULL, synchronized_event, SB_HOOK_WAITS_FOR_ANY_RESULT},
    {"cuEventQuery", NULL, queried_event, SB_HOOK_WAITS_FOR_ANY_RESULT},
    {"cuEventElapsedTime", NULL, timed, SB_HOOK_ONLY_WAITS},
    {"cuCtxSynchronize", NULL, synchronized_context, SB_HOOK_WAITS_FOR_ANY_RESULT},
    {0},
};
