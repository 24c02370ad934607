/* CUDA C++ Programming Guide, "Creating a Graph Using Stream Capture". */
#include "program/standin/driver/capture.h"

typedef struct {
    SbCuObject object;
    CUgraph graph;
    bool owns_graph, is_invalidated;
    CUstream origin;
    CUstreamCaptureMode mode;
    uint64_t thread;
    SbCuVector streams; /* handles */
} Capture;

static SbCuVector captures;
static _Thread_local CUstreamCaptureMode thread_mode;

static void clear_capture(void *object)
{
    Capture *capture = object;
    sb_cu_vector_remove(&captures, capture);
    sb_cu_vector_clear(&capture->streams);
    SbCuGraph *graph = sb_cu_find(&sb_cu_graph_kind, capture->graph);
    if (graph && capture->owns_graph)
        sb_cu_destroy(graph);
}

static const SbCuKind capture_kind = {sizeof(Capture), CUDA_ERROR_ILLEGAL_STATE, clear_capture};

static Capture *capture_of(const SbCuStream *stream)
{
    return captures.count ? sb_cu_find(&capture_kind, stream->capture) : NULL;
}

bool sb_cu_is_capturing(const SbCuStream *stream)
{
    return capture_of(stream);
}

static CUresult invalidate(Capture *capture, CUresult error)
{
    capture->is_invalidated = true;
    return error;
}

/* Work in the legacy stream would wait for the blocking streams, and so for work that has only been captured. */
static CUresult check_legacy(const SbCuStream *stream, bool invalidates)
{
    CUresult status = CUDA_SUCCESS;
    if (stream->role != SB_STREAM_ROLE_LEGACY || !captures.count)
        return status;
    SB_CU_EACH (SbCuStream, other, stream->object.context->streams) {
        Capture *capture = capture_of(other);
        if (capture && other->role != SB_STREAM_ROLE_NON_BLOCKING) {
            capture->is_invalidated |= invalidates;
            status = CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
        }
    }
    return status;
}

CUresult sb_cu_capture_forbid(const SbCuStream *stream)
{
    Capture *capture = capture_of(stream);
    return capture ? invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED) : check_legacy(stream, true);
}

CUresult sb_cu_capture_forbid_in(const SbCuContext *context)
{
    CUresult status = CUDA_SUCCESS;
    SB_CU_EACH (SbCuStream, stream, context->streams)
        if (capture_of(stream))
            status = sb_cu_capture_forbid(stream);
    return status;
}

CUresult sb_cu_capture_forbid_event(const SbCuEvent *event)
{
    Capture *capture = sb_cu_find(&capture_kind, event->capture);
    if (capture)
        return invalidate(capture, CUDA_ERROR_CAPTURED_EVENT);
    return event->capture ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult sb_cu_capture_forbid_unsafe(void)
{
    CUresult status = CUDA_SUCCESS;
    SB_CU_EACH (Capture, capture, captures) {
        bool forbids =
            capture->thread == sb_cu_thread()
                ? capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && thread_mode != CU_STREAM_CAPTURE_MODE_RELAXED
                : capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
        if (forbids)
            status = invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return status;
}

static void depend_only_on(SbCuStream *stream, const CUgraphNode *nodes, const CUgraphEdgeData *edges, size_t count)
{
    /* The program may pass the arrays that cuStreamGetCaptureInfo lent it. */
    SbCuDependencies next = {0};
    sb_cu_dependencies_add(&next, nodes, edges, count);
    sb_cu_dependencies_clear(&stream->dependencies);
    stream->dependencies = next;
}

static void make_last_edge_programmatic(SbCuStream *stream)
{
    const SbCuNode *last = sb_cu_find(&sb_cu_node_kind, stream->last_captured);
    for (size_t i = 0; last && last->work.type == CU_GRAPH_NODE_TYPE_KERNEL && i < stream->dependencies.count; i++)
        if (stream->dependencies.nodes[i] == stream->last_captured)
            stream->dependencies.edges[i] = (CUgraphEdgeData){.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                                              .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
}

CUresult sb_cu_submit(SbCuStream *stream, SbCuWork *work)
{
    work->stack = sb_standin_stack();
    Capture *capture = capture_of(stream);
    if (!capture) {
        TRY(check_legacy(stream, true));
        return sb_cu_work_run(work, (SbCuPlace){.stream = stream->id, .stack = work->stack});
    }
    REQUIRE_ELSE(!capture->is_invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    FIND(SbCuGraph, graph, sb_cu_graph_kind, capture->graph);
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL && work->launch.shape.dependent)
        make_last_edge_programmatic(stream);
    const SbCuDependencies *before = &stream->dependencies;
    SbCuNode *node;
    CUresult status = sb_cu_node_add(graph, work, before->nodes, before->edges, before->count, &node);
    if (status)
        return invalidate(capture, status);
    stream->last_captured = node->object.handle;
    depend_only_on(stream, &stream->last_captured, NULL, 1);
    return CUDA_SUCCESS;
}

CUresult sb_cu_capture_record(SbCuStream *stream, SbCuEvent *event)
{
    REQUIRE_ELSE(!capture_of(stream)->is_invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    event->capture = stream->capture;
    sb_cu_dependencies_clear(&event->dependencies);
    sb_cu_dependencies_add(&event->dependencies, stream->dependencies.nodes, stream->dependencies.edges,
                           stream->dependencies.count);
    return CUDA_SUCCESS;
}

static void join(Capture *capture, SbCuStream *stream)
{
    stream->capture = capture->object.handle;
    stream->last_captured = NULL;
    sb_cu_dependencies_clear(&stream->dependencies);
    sb_cu_vector_add(&capture->streams, stream->object.handle);
}

CUresult sb_cu_capture_wait(SbCuStream *stream, const SbCuEvent *event)
{
    Capture *own = capture_of(stream), *events = sb_cu_find(&capture_kind, event->capture);
    REQUIRE(events || !event->capture);
    if (!events)
        return event->recorded_at ? invalidate(own, CUDA_ERROR_STREAM_CAPTURE_ISOLATION) : CUDA_SUCCESS;
    if (own && own != events)
        return invalidate(own, invalidate(events, CUDA_ERROR_STREAM_CAPTURE_MERGE));
    if (stream->role == SB_STREAM_ROLE_LEGACY)
        return invalidate(events, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    REQUIRE_ELSE(!events->is_invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    if (!own)
        join(events, stream);
    sb_cu_dependencies_add(&stream->dependencies, event->dependencies.nodes, event->dependencies.edges,
                           event->dependencies.count);
    return CUDA_SUCCESS;
}

void sb_cu_capture_abandon(const SbCuStream *stream)
{
    Capture *capture = capture_of(stream);
    if (capture && capture->origin == stream->object.handle)
        sb_cu_destroy(capture);
}

static CUresult begin(SbCuStream *stream, SbCuGraph *graph, CUstreamCaptureMode mode)
{
    REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    REQUIRE_ELSE(stream->role != SB_STREAM_ROLE_LEGACY, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    REQUIRE_ELSE(!capture_of(stream), CUDA_ERROR_ILLEGAL_STATE);
    Capture *capture = sb_cu_new(&capture_kind, stream->object.context);
    capture->owns_graph = !graph;
    if (!graph)
        graph = sb_cu_new(&sb_cu_graph_kind, NULL);
    capture->graph = graph->object.handle;
    capture->origin = stream->object.handle;
    capture->mode = mode;
    capture->thread = sb_cu_thread();
    sb_cu_vector_add(&captures, capture);
    join(capture, stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(CUstream handle, CUstreamCaptureMode mode)
{
    ENTER_STREAM(stream, handle);
    return begin(stream, NULL, mode);
}

static CUresult check_nodes(CUgraph handle, const CUgraphNode *nodes, size_t count)
{
    FIND(SbCuGraph, graph, sb_cu_graph_kind, handle);
    REQUIRE(nodes || !count);
    SbCuNode *node;
    for (size_t i = 0; i < count; i++)
        TRY(sb_cu_node_find_in(graph, nodes[i], &node));
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12030
CUresult cuStreamBeginCaptureToGraph(CUstream handle, CUgraph graph, const CUgraphNode *nodes,
                                     const CUgraphEdgeData *edges, size_t count, CUstreamCaptureMode mode)
{
    ENTER_STREAM(stream, handle);
    TRY(check_nodes(graph, nodes, count));
    TRY(begin(stream, sb_cu_find(&sb_cu_graph_kind, graph), mode));
    depend_only_on(stream, nodes, edges, count);
    return CUDA_SUCCESS;
}
#endif

static void mark_ancestors(const SbCuGraph *graph, const SbCuDependencies *last)
{
    SB_CU_EACH (SbCuNode, node, graph->nodes)
        node->mark = false;
    SbCuVector left = {0};
    for (size_t i = 0; i < last->count; i++)
        sb_cu_vector_add(&left, sb_cu_find(&sb_cu_node_kind, last->nodes[i]));
    while (left.count) {
        SbCuNode *node = left.items[--left.count];
        if (!node || node->mark)
            continue;
        node->mark = true;
        SB_CU_EACH (SbCuEdge, edge, node->in)
            sb_cu_vector_add(&left, edge->from);
    }
    sb_cu_vector_clear(&left);
}

static CUresult check_ending(const Capture *capture, const SbCuStream *origin)
{
    REQUIRE_ELSE(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->thread == sb_cu_thread(),
                 CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    REQUIRE_ELSE(!capture->is_invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    FIND(SbCuGraph, graph, sb_cu_graph_kind, capture->graph);
    mark_ancestors(graph, &origin->dependencies);
    SB_CU_EACH (void, handle, capture->streams) {
        const SbCuStream *stream = sb_cu_find(&sb_cu_stream_kind, handle);
        for (size_t i = 0; stream && i < stream->dependencies.count; i++) {
            const SbCuNode *node = sb_cu_find(&sb_cu_node_kind, stream->dependencies.nodes[i]);
            REQUIRE_ELSE(!node || node->mark, CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph)
{
    ENTER_STREAM(stream, handle);
    if (graph)
        *graph = NULL;
    FIND(Capture, capture, capture_kind, stream->capture);
    if (capture->origin != stream->object.handle)
        return invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    CUresult status = check_ending(capture, stream);
    if (!status && graph) {
        *graph = capture->graph;
        capture->owns_graph = false;
    }
    sb_cu_destroy(capture);
    return status;
}

CUresult cuStreamGetCaptureInfo_v3(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
                                   const CUgraphNode **nodes, const CUgraphEdgeData **edges, size_t *count)
{
    ENTER_STREAM(stream, handle);
    REQUIRE(status && (nodes || !edges));
    TRY(check_legacy(stream, false));
    const Capture *capture = capture_of(stream);
    *status = !capture                  ? CU_STREAM_CAPTURE_STATUS_NONE
              : capture->is_invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                        : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    SbCuDependencies last = capture ? stream->dependencies : (SbCuDependencies){0};
    if (id)
        *id = capture ? (uintptr_t)capture->object.handle : 0;
    if (graph)
        *graph = capture ? capture->graph : NULL;
    if (nodes)
        *nodes = last.nodes;
    if (edges)
        *edges = last.edges;
    if (count)
        *count = last.count;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    return cuStreamGetCaptureInfo_v3(stream, status, NULL, NULL, NULL, NULL, NULL);
}

CUresult cuStreamUpdateCaptureDependencies_v2(CUstream handle, CUgraphNode *nodes, const CUgraphEdgeData *edges,
                                              size_t count, unsigned flags)
{
    ENTER_STREAM(stream, handle);
    FIND(Capture, capture, capture_kind, stream->capture);
    REQUIRE(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES);
    TRY(check_nodes(capture->graph, nodes, count));
    if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES)
        depend_only_on(stream, nodes, edges, count);
    else if (nodes != stream->dependencies.nodes)
        sb_cu_dependencies_add(&stream->dependencies, nodes, edges, count);
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    REQUIRE(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    CUstreamCaptureMode before = thread_mode;
    thread_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}
