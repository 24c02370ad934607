#include "program/standin/driver/executable.h"

#include "program/standin/driver/capture.h"
#include "program/standin/driver/graph_update.h"
#include "program/standin/driver/user_object.h"

typedef struct {
    SbCuObject object;
    SbCuGraph *graph;
    CUdevice device;
    uint64_t flags;
    SbHandle done; /* the event after its latest launch; 0 before the first */
} Executable;

static void clear_executable(void *object);
static const SbCuKind executable_kind = {sizeof(Executable), CUDA_ERROR_INVALID_VALUE, clear_executable};

#define ENTER_EXECUTABLE(handle) \
    ENTER();                     \
    FIND(Executable, executable, executable_kind, handle)

static bool is_child(const SbCuNode *node)
{
    return node->work.type == CU_GRAPH_NODE_TYPE_GRAPH;
}

/* Kahn's algorithm. False if there is a cycle. */
static bool sort(SbCuGraph *graph)
{
    SB_CU_EACH (SbCuNode, node, graph->nodes) {
        node->mark = node->in.count;
        if (!node->mark)
            sb_cu_vector_add(&graph->order, node);
        if (is_child(node) && !sort(node->work.child))
            return false;
    }
    for (size_t i = 0; i < graph->order.count; i++)
        SB_CU_EACH (SbCuEdge, edge, ((SbCuNode *)graph->order.items[i])->out)
            if (--edge->to->mark == 0)
                sb_cu_vector_add(&graph->order, edge->to);
    return graph->order.count == graph->nodes.count;
}

/* A dependent launch overlaps only the launch before it in its stream, so programmatic edges choose first. A node's
 * mark says that its chain goes on. */
static void form_chains(const SbCuGraph *graph, bool programmatic)
{
    SB_CU_EACH (SbCuEdge, edge, graph->edges) {
        if (sb_cu_edge_is_programmatic(edge) != programmatic)
            continue;
        if (!edge->from->mark && !edge->to->in_chain) {
            edge->from->mark = true;
            edge->to->in_chain = edge;
        } else if (programmatic) {
            sb_standin_unsupported("cuGraphInstantiate with programmatic edges that fork or join");
        }
    }
}

static void assign_streams(SbCuGraph *graph, CUdevice device)
{
    form_chains(graph, true);
    form_chains(graph, false);
    graph->start = sb_cu_bare_event_new();
    SB_CU_EACH (SbCuNode, node, graph->order) {
        node->stream =
            node->in_chain ? node->in_chain->from->stream : sb_cu_bare_stream_new(device, SB_STREAM_ROLE_GRAPH);
        if (node->out.count != 1 || !node->mark)
            node->event = sb_cu_bare_event_new();
        if (is_child(node))
            assign_streams(node->work.child, device);
    }
}

/* Also takes the references to user objects. */
static void release_streams(SbCuGraph *graph, bool has_run, SbCuVector *user_objects)
{
    if (has_run)
        sb_cu_ask((SbDeviceRequest){.ask = SB_ASK_DESTROY_EVENT, .id = graph->start});
    SB_CU_EACH (SbCuNode, node, graph->order) {
        if (!node->in_chain)
            sb_cu_ask((SbDeviceRequest){.ask = SB_ASK_DESTROY_STREAM, .id = node->stream});
        if (has_run && node->event)
            sb_cu_ask((SbDeviceRequest){.ask = SB_ASK_DESTROY_EVENT, .id = node->event});
        if (is_child(node))
            release_streams(node->work.child, has_run, user_objects);
    }
    sb_cu_user_objects_retain(user_objects, &graph->user_objects);
}

static void release_user_objects(CUstream stream, CUresult status, void *references)
{
    (void)stream, (void)status;
    sb_cu_user_objects_release(references);
    free(references);
}

/* User objects live until the last launch has finished. */
static void clear_executable(void *object)
{
    Executable *executable = object;
    SbCuVector user_objects = {0};
    release_streams(executable->graph, executable->done, &user_objects);
    sb_cu_destroy(executable->graph);
    if (executable->done && user_objects.count) {
        SbCuPlace place = {.stream = sb_cu_bare_stream_new(executable->device, SB_STREAM_ROLE_GRAPH),
                           .stack = sb_standin_stack()};
        sb_cu_ask(sb_cu_request(SB_ASK_STREAM_WAIT, executable->done, place));
        sb_cu_host_call_run(&(SbCuHostCall){.callback = release_user_objects,
                                            .data = sb_cu_duplicate(&user_objects, sizeof user_objects)},
                            place);
        sb_cu_ask((SbDeviceRequest){.ask = SB_ASK_DESTROY_STREAM, .id = place.stream});
    } else {
        sb_cu_user_objects_release(&user_objects);
    }
    if (executable->done)
        sb_cu_ask((SbDeviceRequest){.ask = SB_ASK_DESTROY_EVENT, .id = executable->done});
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *handle, CUgraph graph_handle, unsigned long long flags)
{
    ENTER_CONTEXT(context);
    FIND(SbCuGraph, graph, sb_cu_graph_kind, graph_handle);
    SUPPORT_ONLY(!(flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH),
                 "cuGraphInstantiate with CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH");
    REQUIRE(handle && !(flags & ~(CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH |
                                  CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY)));
    SbCuGraph *copy = sb_cu_graph_clone(graph);
    if (!sort(copy)) {
        sb_cu_destroy(copy);
        return CUDA_ERROR_INVALID_VALUE;
    }
    assign_streams(copy, context->device);
    Executable *executable = sb_cu_new(&executable_kind, context);
    *executable = (Executable){executable->object, copy, context->device, flags, 0};
    *handle = executable->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithParams(CUgraphExec *handle, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *params)
{
    REQUIRE(params);
    CUresult status =
        cuGraphInstantiateWithFlags(handle, graph, params->flags & ~(uint64_t)CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD);
    params->hErrNode_out = NULL;
    params->result_out = status ? CUDA_GRAPH_INSTANTIATE_ERROR : CUDA_GRAPH_INSTANTIATE_SUCCESS;
    return status;
}

CUresult cuGraphInstantiate_v2(CUgraphExec *handle, CUgraph graph, CUgraphNode *failed, char *log, size_t log_size)
{
    if (failed)
        *failed = NULL;
    if (log && log_size)
        *log = '\0';
    return cuGraphInstantiateWithFlags(handle, graph, 0);
}

CUresult cuGraphExecDestroy(CUgraphExec handle)
{
    ENTER_EXECUTABLE(handle);
    sb_cu_destroy(executable);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecGetFlags(CUgraphExec handle, cuuint64_t *flags)
{
    ENTER_EXECUTABLE(handle);
    REQUIRE(flags);
    *flags = executable->flags;
    return CUDA_SUCCESS;
}

static CUresult run_graph(const SbCuGraph *graph, SbCuPlace parent);

static CUresult run_node(const SbCuNode *node, SbCuPlace place)
{
    if (node->is_disabled)
        return CUDA_SUCCESS;
    if (is_child(node))
        return run_graph(node->work.child, place);
    SbCuWork work = node->work;
    if (node->in_chain && sb_cu_edge_is_programmatic(node->in_chain))
        work.launch.shape.dependent = !node->in_chain->from->is_disabled;
    return sb_cu_work_run(&work, place);
}

/* Forks from the parent's stream and joins it again, also if a node fails. */
static CUresult run_graph(const SbCuGraph *graph, SbCuPlace parent)
{
    CUresult status = sb_cu_ask(sb_cu_request(SB_ASK_RECORD_EVENT, graph->start, parent));
    SB_CU_EACH (SbCuNode, node, graph->order) {
        SbCuPlace place = {node->stream, node->work.stack, parent.graph_stack};
        if (!node->in.count)
            sb_cu_ask(sb_cu_request(SB_ASK_STREAM_WAIT, graph->start, place));
        SB_CU_EACH (SbCuEdge, edge, node->in)
            if (edge != node->in_chain)
                sb_cu_ask(sb_cu_request(SB_ASK_STREAM_WAIT, edge->from->event, place));
        if (!status)
            status = run_node(node, place);
        if (node->event)
            sb_cu_ask(sb_cu_request(SB_ASK_RECORD_EVENT, node->event, place));
        if (!node->out.count)
            sb_cu_ask(sb_cu_request(SB_ASK_STREAM_WAIT, node->event, parent));
    }
    return status;
}

/* An allocation that the last launch left behind must be freed before the next. */
static CUresult free_leftovers(const Executable *executable, SbCuPlace place)
{
    SB_CU_EACH (SbCuNode, node, executable->graph->nodes) {
        const SbCuAllocation *allocation =
            node->work.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC ? sb_cu_allocation_at(node->work.memory.dptr) : NULL;
        if (allocation && allocation->is_live) {
            REQUIRE(executable->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
            TRY(sb_cu_release(allocation->address, place));
        }
    }
    return CUDA_SUCCESS;
}

/* A launch follows the earlier launches of the same executable, in whichever stream. */
CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream_handle)
{
    ENTER_STREAM(stream, stream_handle);
    FIND(Executable, executable, executable_kind, handle);
    if (sb_cu_is_capturing(stream))
        return sb_standin_unsupported("cuGraphLaunch in a stream that is being captured");
    TRY(sb_cu_capture_forbid(stream));
    SbHandle stack = sb_standin_stack();
    SbCuPlace place = {.stream = stream->id, .stack = stack};
    if (executable->done)
        TRY(sb_cu_ask(sb_cu_request(SB_ASK_STREAM_WAIT, executable->done, place)));
    TRY(free_leftovers(executable, place));
    CUresult status = run_graph(executable->graph, (SbCuPlace){place.stream, stack, stack});
    if (!executable->done)
        executable->done = sb_cu_bare_event_new();
    sb_cu_ask(sb_cu_request(SB_ASK_RECORD_EVENT, executable->done, place));
    return status;
}

CUresult cuGraphUpload(CUgraphExec handle, CUstream stream_handle)
{
    ENTER_STREAM(stream, stream_handle);
    FIND(Executable, executable, executable_kind, handle);
    return sb_cu_capture_forbid(stream);
}

CUresult sb_cu_executable_node(CUgraphExec handle, CUgraphNode original, SbCuNode **node)
{
    FIND(Executable, executable, executable_kind, handle);
    *node = original ? sb_cu_graph_find_clone(executable->graph, original) : NULL;
    return *node ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphExecUpdate_v2(CUgraphExec handle, CUgraph graph_handle, CUgraphExecUpdateResultInfo *info)
{
    ENTER_EXECUTABLE(handle);
    FIND(SbCuGraph, graph, sb_cu_graph_kind, graph_handle);
    REQUIRE(info);
    return sb_cu_graph_update(executable->graph, graph, info);
}

static CUresult find_switchable(CUgraphExec handle, CUgraphNode original, SbCuNode **node)
{
    TRY(sb_cu_executable_node(handle, original, node));
    REQUIRE((*node)->work.type <= CU_GRAPH_NODE_TYPE_MEMSET);
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeSetEnabled(CUgraphExec handle, CUgraphNode original, unsigned is_enabled)
{
    ENTER();
    SbCuNode *node;
    TRY(find_switchable(handle, original, &node));
    node->is_disabled = !is_enabled;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetEnabled(CUgraphExec handle, CUgraphNode original, unsigned *is_enabled)
{
    ENTER();
    REQUIRE(is_enabled);
    SbCuNode *node;
    TRY(find_switchable(handle, original, &node));
    *is_enabled = !node->is_disabled;
    return CUDA_SUCCESS;
}
