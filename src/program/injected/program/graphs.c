#include "program/injected/program/graphs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "program/injected/program/allocations.h"
#include "program/injected/scratch.h"

/* A kernel node. */
typedef struct {
    CUgraphNode handle;
    SbFunction function; /* its params are not kept */
    SbTracedArguments arguments;
} Node;

struct SbGraph {
    SB_LIST(Node) nodes;
    const char *unsafe;
    SbTracedLaunch summary; /* of the nodes; stale if it has no kernel */
};

static SbMap graphs;

static SbGraph *graph_of(CUgraphExec executable)
{
    return sb_map_get(&graphs, &executable, sizeof executable, sizeof(SbGraph));
}

static void clear_node(Node *node)
{
    free(node->arguments.pointers.items);
    free(node->arguments.digests.items);
    *node = (Node){.handle = node->handle};
}

static void clear(SbGraph *graph)
{
    SB_EACH (node, &graph->nodes)
        clear_node(node);
    free(graph->nodes.items);
    *graph = (SbGraph){0};
}

static void set_node(SbGraph *graph, Node *node, CUfunction handle, void **values, void **extra)
{
    SbContext *context = sb_context_current();
    const SbFunction *function = context ? sb_function_find(context, handle) : NULL;
    clear_node(node);
    graph->summary.kernel = NULL;
    node->function = function ? *function : (SbFunction){.name = "?", .unsafe = "a kernel of it is another context's"};
    if (function)
        sb_arguments_add(&node->arguments, function, node - graph->nodes.items + 1, values, extra);
}

static bool copies_to_device(CUgraphNode handle)
{
    CUDA_MEMCPY3D copy;
    if (!SB_TRY(cuGraphMemcpyNodeGetParams, handle, &copy) ||
        (copy.dstMemoryType != CU_MEMORYTYPE_DEVICE && copy.dstMemoryType != CU_MEMORYTYPE_UNIFIED))
        return false;
    const SbRange *range = sb_ranges_find(sb_allocations(), copy.dstDevice);
    return range && range->kind == SB_MEMORY_OWN;
}

static void add_nodes(SbGraph *graph, CUgraph source);

static void add_node(SbGraph *graph, CUgraphNode handle)
{
    CUgraphNodeType type;
    CUDA_KERNEL_NODE_PARAMS kernel;
    CUgraph child;
    if (!SB_TRY(cuGraphNodeGetType, handle, &type))
        type = CU_GRAPH_NODE_TYPE_HOST;
    if (type == CU_GRAPH_NODE_TYPE_KERNEL && SB_TRY(cuGraphKernelNodeGetParams, handle, &kernel)) {
        Node *node = SB_PUSH(&graph->nodes);
        *node = (Node){.handle = handle};
        set_node(graph, node, kernel.func ? kernel.func : (CUfunction)kernel.kern, kernel.kernelParams, kernel.extra);
    } else if (type == CU_GRAPH_NODE_TYPE_GRAPH && SB_TRY(cuGraphChildGraphNodeGetGraph, handle, &child)) {
        add_nodes(graph, child);
    } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
        if (!copies_to_device(handle))
            graph->unsafe = "the graph copies to the host, or to an array";
    } else if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
        graph->unsafe = "the graph allocates or frees memory";
    } else if (type != CU_GRAPH_NODE_TYPE_MEMSET && type != CU_GRAPH_NODE_TYPE_EMPTY &&
               type != CU_GRAPH_NODE_TYPE_EVENT_RECORD && type != CU_GRAPH_NODE_TYPE_WAIT_EVENT) {
        graph->unsafe = "the graph has a node that calls the host, waits, signals or branches";
    }
}

static void add_nodes(SbGraph *graph, CUgraph source)
{
    size_t count = 0;
    if (!SB_MUST(cuGraphGetNodes, source, NULL, &count) || count == 0)
        return;
    CUgraphNode *handles = sb_zeroed(count, sizeof *handles);
    if (SB_MUST(cuGraphGetNodes, source, handles, &count))
        for (size_t i = 0; i < count; i++)
            add_node(graph, handles[i]);
    free(handles);
}

/* The name lasts from one run to the next, and tells graphs of different kernels apart. */
static void summarize(SbGraph *graph)
{
    uint64_t names_hash = 0, code_hash = 0;
    uint32_t any_code = SB_CODE_GRAPH, all_code = SB_CODE_SEEN;
    SbTracedLaunch *summary = &graph->summary;
    *summary = (SbTracedLaunch){.unsafe = graph->unsafe};
    SB_EACH (node, &graph->nodes) {
        const SbFunction *function = &node->function;
        names_hash += XXH3_64bits(function->name, strlen(function->name));
        code_hash += function->code_hash;
        any_code |= function->code & ~SB_CODE_SEEN;
        all_code &= function->code;
        summary->hazards |= function->hazards;
        summary->unsafe = summary->unsafe ? summary->unsafe : function->unsafe;
    }
    char name[64];
    snprintf(name, sizeof name, "graph %08" PRIx32 " of %zu kernel%s", (uint32_t)names_hash, graph->nodes.count,
             graph->nodes.count == 1 ? "" : "s");
    summary->kernel = sb_kernel_named(name, any_code | all_code, code_hash);
}

bool sb_graph_describe(CUgraphExec executable, SbTracedLaunch *launch)
{
    SbGraph *graph = graph_of(executable);
    if (graph->nodes.count == 0 && !graph->unsafe)
        return false;
    if (!graph->summary.kernel)
        summarize(graph);
    launch->graph = graph;
    launch->kernel = graph->summary.kernel;
    launch->hazards = graph->summary.hazards;
    launch->unsafe = graph->summary.unsafe;
    return true;
}

void sb_graph_arguments(const SbGraph *graph, SbTracedArguments *arguments)
{
    SB_EACH (node, &graph->nodes) {
        const SbTracedArguments *own = &node->arguments;
        SB_EACH (pointer, &own->pointers)
            *SB_PUSH(&arguments->pointers) = *pointer;
        SbArgumentDigest all = {0};
        SB_EACH (digest, &own->digests)
            all = (SbArgumentDigest){XXH32(digest, sizeof *digest, all.digest), all.size + digest->size};
        *SB_PUSH(&arguments->digests) = all;
    }
}

static void read_graph(CUgraphExec executable, CUgraph source)
{
    SbGraph *graph = graph_of(executable);
    clear(graph);
    add_nodes(graph, source);
}

/* Every version begins with the same two arguments. */
static void instantiated(const SbCall *call)
{
    const cuGraphInstantiateWithFlags_params *p = call->params;
    read_graph(*p->phGraphExec, p->hGraph);
}

static void updated(const SbCall *call)
{
    const cuGraphExecUpdate_v2_params *p = call->params;
    read_graph(p->hGraphExec, p->hGraph);
}

static void destroying(const SbCall *call)
{
    clear(graph_of(((const cuGraphExecDestroy_params *)call->params)->hGraphExec));
}

static void update_node(CUgraphExec executable, CUgraphNode handle, CUfunction function, void **values, void **extra)
{
    SbGraph *graph = graph_of(executable);
    SB_EACH (node, &graph->nodes)
        if (node->handle == handle)
            set_node(graph, node, function, values, extra);
}

static void kernel_node_updated(const SbCall *call)
{
    const cuGraphExecKernelNodeSetParams_v2_params *p = call->params;
    const CUDA_KERNEL_NODE_PARAMS *kernel = p->nodeParams;
    update_node(p->hGraphExec, p->hNode, kernel->func ? kernel->func : (CUfunction)kernel->kern, kernel->kernelParams,
                kernel->extra);
}

static void any_node_updated(const SbCall *call)
{
    const cuGraphExecNodeSetParams_params *p = call->params;
    const CUDA_KERNEL_NODE_PARAMS_v3 *kernel = &p->nodeParams->kernel;
    if (p->nodeParams->type == CU_GRAPH_NODE_TYPE_KERNEL)
        update_node(p->hGraphExec, p->hNode, kernel->func ? kernel->func : (CUfunction)kernel->kern,
                    kernel->kernelParams, kernel->extra);
}

/* Nothing can be freed during a capture, in which the program may yet allocate. */
static void before_capture(const SbCall *call)
{
    (void)call;
    SbContext *context = sb_context_current();
    if (context)
        sb_scratch_make_room(context, sb_scratch_room(context) / 4);
}

static void capture_began(const SbCall *call)
{
    (void)call;
    sb_capture_count++;
}

static void capture_ended(const SbCall *call)
{
    bool ended = call->result == CUDA_SUCCESS || call->result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
                 call->result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
    sb_capture_count -= ended && sb_capture_count > 0;
}

const SbHook sb_graph_hooks[] = {
    {"cuGraphInstantiate*", NULL, instantiated, SB_HOOK_PLAIN},
    {"cuGraphExecUpdate", NULL, updated, SB_HOOK_PLAIN},
    {"cuGraphExecDestroy", destroying, NULL, SB_HOOK_PLAIN},
    {"cuGraphExecKernelNodeSetParams", NULL, kernel_node_updated, SB_HOOK_PLAIN},
    {"cuGraphExecNodeSetParams", NULL, any_node_updated, SB_HOOK_PLAIN},
    {"cuStreamBeginCapture*", before_capture, capture_began, SB_HOOK_PLAIN},
    {"cuStreamEndCapture", NULL, capture_ended, SB_HOOK_ANY_RESULT},
    {0},
};
