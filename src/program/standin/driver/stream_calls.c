/* Making, describing and waiting for streams and events. */
#include "program/standin/driver/capture.h"
#include "program/standin/driver/device.h"

static int clamp_priority(int priority)
{
    return priority > 0 ? 0 : priority < SB_CU_GREATEST_PRIORITY ? SB_CU_GREATEST_PRIORITY : priority;
}

CUresult cuStreamCreateWithPriority(CUstream *handle, unsigned flags, int priority)
{
    ENTER_CONTEXT(context);
    REQUIRE(handle && flags <= CU_STREAM_NON_BLOCKING);
    SbCuStream *stream = sb_cu_stream_new(context, flags ? SB_STREAM_ROLE_NON_BLOCKING : SB_STREAM_ROLE_BLOCKING);
    stream->attributes[CU_LAUNCH_ATTRIBUTE_PRIORITY].priority = clamp_priority(priority);
    *handle = stream->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *handle, unsigned flags)
{
    return cuStreamCreateWithPriority(handle, flags, 0);
}

CUresult cuStreamDestroy_v2(CUstream handle)
{
    ENTER();
    FIND(SbCuStream, stream, sb_cu_stream_kind, handle);
    sb_cu_capture_abandon(stream);
    sb_cu_destroy(stream);
    return sb_standin_sticky_error();
}

CUresult cuStreamGetPriority(CUstream handle, int *priority)
{
    ENTER_STREAM(stream, handle);
    REQUIRE(priority);
    *priority = clamp_priority(stream->attributes[CU_LAUNCH_ATTRIBUTE_PRIORITY].priority);
    return CUDA_SUCCESS;
}

CUresult cuStreamGetFlags(CUstream handle, unsigned *flags)
{
    ENTER_STREAM(stream, handle);
    REQUIRE(flags);
    *flags = stream->role == SB_STREAM_ROLE_NON_BLOCKING ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetId(CUstream handle, unsigned long long *id)
{
    ENTER_STREAM(stream, handle);
    REQUIRE(id);
    *id = stream->id;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext *context)
{
    ENTER_STREAM(stream, handle);
    REQUIRE(context);
    *context = stream->object.context->object.handle;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12050
CUresult cuStreamGetCtx_v2(CUstream handle, CUcontext *context, CUgreenCtx *green_context)
{
    if (green_context)
        *green_context = NULL;
    return cuStreamGetCtx(handle, context);
}
#endif

#if CUDA_VERSION >= 12080
CUresult cuStreamGetDevice(CUstream handle, CUdevice *device)
{
    ENTER_STREAM(stream, handle);
    REQUIRE(device);
    *device = stream->object.context->device;
    return CUDA_SUCCESS;
}
#endif

/* All of these are hints. */
static bool is_stream_attribute(CUstreamAttrID id)
{
    return id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW || id == CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY ||
           id == CU_LAUNCH_ATTRIBUTE_PRIORITY || id == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP ||
           id == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN;
}

CUresult cuStreamGetAttribute(CUstream handle, CUstreamAttrID id, CUstreamAttrValue *value)
{
    ENTER_STREAM(stream, handle);
    REQUIRE(value && is_stream_attribute(id));
    *value = stream->attributes[id];
    return CUDA_SUCCESS;
}

CUresult cuStreamSetAttribute(CUstream handle, CUstreamAttrID id, const CUstreamAttrValue *value)
{
    ENTER_STREAM(stream, handle);
    REQUIRE(value && is_stream_attribute(id));
    stream->attributes[id] = *value;
    return CUDA_SUCCESS;
}

CUresult cuStreamCopyAttributes(CUstream to_handle, CUstream from_handle)
{
    ENTER_STREAM(to, to_handle);
    SbCuStream *from;
    TRY(sb_cu_stream_find(from_handle, &from));
    memmove(to->attributes, from->attributes, sizeof to->attributes);
    return CUDA_SUCCESS;
}

static CUresult wait_for_stream(CUstream handle, bool only_asks)
{
    ENTER_STREAM(stream, handle);
    TRY(sb_cu_capture_forbid(stream));
    return sb_cu_wait(SB_WAIT_STREAM, stream->id, only_asks);
}

CUresult cuStreamQuery(CUstream handle)
{
    return wait_for_stream(handle, true);
}

CUresult cuStreamSynchronize(CUstream handle)
{
    return wait_for_stream(handle, false);
}

CUresult cuEventCreate(CUevent *handle, unsigned flags)
{
    ENTER_CONTEXT(context);
    REQUIRE(handle && !(flags & ~(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS)));
    REQUIRE(!(flags & CU_EVENT_INTERPROCESS) || flags & CU_EVENT_DISABLE_TIMING);
    SbCuEvent *event = sb_cu_new(&sb_cu_event_kind, context);
    event->id = sb_cu_bare_event_new();
    event->flags = flags;
    *handle = event->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent handle)
{
    ENTER();
    FIND(SbCuEvent, event, sb_cu_event_kind, handle);
    sb_cu_destroy(event);
    return sb_standin_sticky_error();
}

CUresult cuEventRecordWithFlags(CUevent handle, CUstream stream_handle, unsigned flags)
{
    ENTER_STREAM(stream, stream_handle);
    FIND(SbCuEvent, event, sb_cu_event_kind, handle);
    REQUIRE(flags <= CU_EVENT_RECORD_EXTERNAL);
    REQUIRE_ELSE(event->object.context == stream->object.context, CUDA_ERROR_INVALID_HANDLE);
    if (sb_cu_is_capturing(stream) && !flags)
        return sb_cu_capture_record(stream, event);
    REQUIRE_ELSE(!flags || sb_cu_is_capturing(stream), CUDA_ERROR_ILLEGAL_STATE);
    return sb_cu_submit(stream, &(SbCuWork){.type = CU_GRAPH_NODE_TYPE_EVENT_RECORD, .event = handle});
}

CUresult cuEventRecord(CUevent handle, CUstream stream)
{
    return cuEventRecordWithFlags(handle, stream, CU_EVENT_RECORD_DEFAULT);
}

#if CUDA_VERSION >= 12050
CUresult cuCtxRecordEvent(CUcontext context_handle, CUevent handle)
{
    ENTER();
    SbCuContext *context;
    TRY(sb_cu_context_find(context_handle, &context));
    FIND(SbCuEvent, event, sb_cu_event_kind, handle);
    REQUIRE_ELSE(event->object.context == context, CUDA_ERROR_INVALID_HANDLE);
    TRY(sb_cu_capture_forbid_in(context));
    return sb_cu_event_record(event, (SbCuPlace){.stack = sb_standin_stack()});
}
#endif

CUresult cuStreamWaitEvent(CUstream stream_handle, CUevent handle, unsigned flags)
{
    ENTER_STREAM(stream, stream_handle);
    FIND(SbCuEvent, event, sb_cu_event_kind, handle);
    REQUIRE(flags <= CU_EVENT_WAIT_EXTERNAL);
    if (!flags && (event->capture || sb_cu_is_capturing(stream)))
        return sb_cu_capture_wait(stream, event);
    REQUIRE_ELSE(!flags || sb_cu_is_capturing(stream), CUDA_ERROR_ILLEGAL_STATE);
    return sb_cu_submit(stream, &(SbCuWork){.type = CU_GRAPH_NODE_TYPE_WAIT_EVENT, .event = handle});
}

static CUresult wait_for_event(CUevent handle, bool only_asks)
{
    ENTER();
    FIND(SbCuEvent, event, sb_cu_event_kind, handle);
    TRY(sb_standin_sticky_error());
    TRY(sb_cu_capture_forbid_event(event));
    return event->recorded_at ? sb_cu_wait(SB_WAIT_EVENT, event->id, only_asks) : CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent handle)
{
    return wait_for_event(handle, true);
}

CUresult cuEventSynchronize(CUevent handle)
{
    return wait_for_event(handle, false);
}

static CUresult time_of(CUevent handle, uint64_t *nanoseconds)
{
    ENTER();
    FIND(SbCuEvent, event, sb_cu_event_kind, handle);
    TRY(sb_cu_capture_forbid_event(event));
    REQUIRE_ELSE(event->recorded_at && !(event->flags & CU_EVENT_DISABLE_TIMING), CUDA_ERROR_INVALID_HANDLE);
    *nanoseconds = event->recorded_at;
    return wait_for_event(handle, true);
}

/* Programs divide by the result, so it is at least a microsecond. */
CUresult cuEventElapsedTime_v2(float *milliseconds, CUevent start, CUevent end)
{
    REQUIRE(milliseconds);
    uint64_t from = 0, to = 0;
    TRY(time_of(start, &from));
    TRY(time_of(end, &to));
    *milliseconds = (float)(to > from + 1000 ? to - from : 1000) / 1e6f;
    return CUDA_SUCCESS;
}
