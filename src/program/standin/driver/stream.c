#include "program/standin/driver/stream.h"

#include <pthread.h>
#include <time.h>

_Thread_local CUstream sb_cu_default_stream = CU_STREAM_LEGACY;
_Thread_local bool sb_cu_in_host_call;

void sb_cu_dependencies_add(SbCuDependencies *to, const CUgraphNode *nodes, const CUgraphEdgeData *edges, size_t count)
{
    to->nodes = sb_cu_resize(to->nodes, (to->count + count) * sizeof *to->nodes);
    to->edges = sb_cu_resize(to->edges, (to->count + count) * sizeof *to->edges);
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        while (at < to->count && to->nodes[at] != nodes[i])
            at++;
        if (at < to->count)
            continue;
        to->nodes[at] = nodes[i];
        to->edges[at] = edges ? edges[i] : (CUgraphEdgeData){0};
        to->count++;
    }
}

void sb_cu_dependencies_clear(SbCuDependencies *dependencies)
{
    free(dependencies->nodes);
    free(dependencies->edges);
    *dependencies = (SbCuDependencies){0};
}

static void clear_stream(void *object)
{
    SbCuStream *stream = object;
    sb_cu_ask((SbDeviceRequest){.ask = SB_ASK_DESTROY_STREAM, .id = stream->id});
    sb_cu_vector_remove(&stream->object.context->streams, stream);
    sb_cu_dependencies_clear(&stream->dependencies);
}

static void clear_event(void *object)
{
    SbCuEvent *event = object;
    if (event->recorded_at)
        sb_cu_ask((SbDeviceRequest){.ask = SB_ASK_DESTROY_EVENT, .id = event->id});
    sb_cu_dependencies_clear(&event->dependencies);
}

const SbCuKind sb_cu_stream_kind = {sizeof(SbCuStream), CUDA_ERROR_INVALID_HANDLE, clear_stream};
const SbCuKind sb_cu_event_kind = {sizeof(SbCuEvent), CUDA_ERROR_INVALID_HANDLE, clear_event};

SbHandle sb_cu_bare_stream_new(CUdevice device, SbStreamRole role)
{
    static SbHandle latest;
    sb_cu_ask((SbDeviceRequest){
        .ask = SB_ASK_CREATE_STREAM, .id = ++latest, .stack = sb_standin_stack(), .new_stream = {device, role}});
    return latest;
}

SbHandle sb_cu_bare_event_new(void)
{
    static SbHandle latest;
    return ++latest;
}

SbCuStream *sb_cu_stream_new(SbCuContext *context, SbStreamRole role)
{
    /* The device would order the two contexts' work by one legacy stream and one wait, which CUDA does not. */
    if (!context->streams.count && sb_cu_context_shares_device(context))
        sb_standin_unsupported("cuCtxCreate with work in two contexts of one device");
    SbCuStream *stream = sb_cu_new(&sb_cu_stream_kind, context);
    stream->id = sb_cu_bare_stream_new(context->device, role);
    stream->role = role;
    stream->attributes[CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY].syncPolicy = CU_SYNC_POLICY_AUTO;
    sb_cu_vector_add(&context->streams, stream);
    return stream;
}

static pthread_key_t thread_streams_key; /* an SbCuVector of the handles of a thread's default streams */

static CUresult destroy_if_left(CUstream handle)
{
    ENTER();
    FIND(SbCuStream, stream, sb_cu_stream_kind, handle);
    sb_cu_destroy(stream);
    return CUDA_SUCCESS;
}

static void end_thread(void *value)
{
    SbCuVector *handles = value;
    SB_CU_EACH (void, handle, *handles)
        destroy_if_left(handle);
    sb_cu_vector_clear(handles);
    free(handles);
}

static void destroy_with_thread(const SbCuStream *stream)
{
    static bool has_key;
    if (!has_key)
        pthread_key_create(&thread_streams_key, end_thread);
    has_key = true;
    if (!pthread_getspecific(thread_streams_key))
        pthread_setspecific(thread_streams_key, sb_cu_alloc(sizeof(SbCuVector)));
    sb_cu_vector_add(pthread_getspecific(thread_streams_key), stream->object.handle);
}

static SbCuStream *default_stream(SbCuContext *context, SbStreamRole role)
{
    uint64_t thread = role == SB_STREAM_ROLE_PER_THREAD ? sb_cu_thread() : 0;
    SB_CU_EACH (SbCuStream, stream, context->streams)
        if (stream->role == role && stream->thread == thread)
            return stream;
    SbCuStream *stream = sb_cu_stream_new(context, role);
    stream->thread = thread;
    if (thread)
        destroy_with_thread(stream);
    return stream;
}

CUresult sb_cu_stream_find(CUstream handle, SbCuStream **stream)
{
    REQUIRE_ELSE(!sb_cu_in_host_call, CUDA_ERROR_NOT_PERMITTED);
    if (!handle)
        handle = sb_cu_default_stream;
    if (handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD) {
        SbCuContext *context;
        TRY(sb_cu_context_find(NULL, &context));
        *stream =
            default_stream(context, handle == CU_STREAM_LEGACY ? SB_STREAM_ROLE_LEGACY : SB_STREAM_ROLE_PER_THREAD);
        return CUDA_SUCCESS;
    }
    *stream = sb_cu_find(&sb_cu_stream_kind, handle);
    REQUIRE_ELSE(*stream, CUDA_ERROR_INVALID_HANDLE);
    return sb_standin_sticky_error();
}

CUresult sb_cu_event_record(SbCuEvent *event, SbCuPlace place)
{
    SbDeviceRequest request = sb_cu_request(SB_ASK_RECORD_EVENT, event->id, place);
    request.recorded_device = event->object.context->device;
    TRY(sb_cu_ask(request));
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    event->recorded_at = now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
    event->capture = NULL;
    return CUDA_SUCCESS;
}

CUresult sb_cu_event_await(const SbCuEvent *event, SbCuPlace place)
{
    return event->recorded_at ? sb_cu_ask(sb_cu_request(SB_ASK_STREAM_WAIT, event->id, place)) : CUDA_SUCCESS;
}
