#include "program/standin/driver/node.h"

#include "program/standin/driver/executable.h"
#include "program/standin/driver/graph_update.h"
#include "program/standin/driver/pool.h"

/* The launch keeps the attributes that it has. */
static CUresult read_kernel(const CUDA_KERNEL_NODE_PARAMS *params, SbCuWork *work)
{
    SbCuFunction *function;
    SbCuContext *context = NULL;
    if (!params->func && params->ctx)
        TRY(sb_cu_context_find(params->ctx, &context));
    TRY(sb_cu_function_find(params->func ? (void *)params->func : params->kern, context, &function));
    SbLaunchRequest *shape = &work->launch.shape;
    memcpy(shape->grid, (uint32_t[]){params->gridDimX, params->gridDimY, params->gridDimZ}, sizeof shape->grid);
    memcpy(shape->block, (uint32_t[]){params->blockDimX, params->blockDimY, params->blockDimZ}, sizeof shape->block);
    shape->shared = params->sharedMemBytes;
    return sb_cu_launch_bind(&work->launch, function, params->kernelParams, params->extra);
}

/* The work borrows from `params`. Whatever the result, it is for clear_read. */
static CUresult read_work(CUgraphNodeType type, const void *params, const SbCuWork *before, SbCuWork *work)
{
    *work = (SbCuWork){.type = type, .stack = sb_standin_stack()};
    REQUIRE((params || type == CU_GRAPH_NODE_TYPE_EMPTY) && (!before || before->type == type));
    switch (type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        if (before)
            work->launch.shape = before->launch.shape;
        return read_kernel(params, work);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        work->copy = *(const CUDA_MEMCPY3D *)params;
        return sb_cu_copy_check(&work->copy);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        work->fill = *(const CUDA_MEMSET_NODE_PARAMS *)params;
        return sb_cu_fill_check(&work->fill);
    case CU_GRAPH_NODE_TYPE_HOST: {
        const CUDA_HOST_NODE_PARAMS *host = params;
        work->host = (SbCuHostCall){.function = host->fn, .data = host->userData};
        return host->fn ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    }
    case CU_GRAPH_NODE_TYPE_GRAPH:
        work->child = sb_cu_find(&sb_cu_graph_kind, *(const CUgraph *)params);
        REQUIRE(work->child);
        return sb_cu_graph_has_memory_nodes(work->child) ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        work->event = *(const CUevent *)params;
        return sb_cu_find(&sb_cu_event_kind, work->event) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        REQUIRE(!before);
        TRY(sb_cu_reserve_for_graph((CUDA_MEM_ALLOC_NODE_PARAMS *)params));
        work->memory = *(const CUDA_MEM_ALLOC_NODE_PARAMS *)params;
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_MEM_FREE: {
        work->memory.dptr = *(const CUdeviceptr *)params;
        const SbCuAllocation *allocation = sb_cu_allocation_at(work->memory.dptr);
        REQUIRE(!before && allocation && allocation->is_graphs && allocation->address == work->memory.dptr);
        return CUDA_SUCCESS;
    }
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        work->batch = *(const CUDA_BATCH_MEM_OP_NODE_PARAMS *)params;
        return sb_cu_batch_check(&work->batch);
    case CU_GRAPH_NODE_TYPE_EMPTY:
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
        return sb_standin_unsupported("cuGraphAddNode with external semaphores");
#if CUDA_VERSION >= 12030
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        return sb_standin_unsupported("cuGraphAddNode with CU_GRAPH_NODE_TYPE_CONDITIONAL");
#endif
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

static void clear_read(const SbCuWork *work)
{
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL)
        free(work->launch.params);
}

CUresult sb_cu_node_make(CUgraphNode *handle, CUgraph graph_handle, const CUgraphNode *dependencies,
                         const CUgraphEdgeData *edges, size_t count, CUgraphNodeType type, const void *params)
{
    ENTER();
    FIND(SbCuGraph, graph, sb_cu_graph_kind, graph_handle);
    REQUIRE(handle);
    SbCuWork work;
    SbCuNode *node;
    CUresult status = read_work(type, params, NULL, &work);
    if (!status && type == CU_GRAPH_NODE_TYPE_GRAPH && work.child == graph)
        status = CUDA_ERROR_INVALID_VALUE;
    if (!status)
        status = sb_cu_node_add(graph, &work, dependencies, edges, count, &node);
    if (!status)
        *handle = node->object.handle;
    clear_read(&work);
    return status;
}

static CUresult set_work(SbCuNode *node, bool is_executable, CUgraphNodeType type, const void *params)
{
    SbCuWork work;
    CUresult status = read_work(type, params, &node->work, &work);
    if (!status && is_executable && type == CU_GRAPH_NODE_TYPE_GRAPH)
        status = sb_cu_graph_update(node->work.child, work.child, &(CUgraphExecUpdateResultInfo){0})
                     ? CUDA_ERROR_INVALID_VALUE
                     : CUDA_SUCCESS;
    else if (!status)
        sb_cu_node_set_work(node, &work);
    clear_read(&work);
    return status;
}

CUresult sb_cu_node_set(CUgraphNode handle, CUgraphNodeType type, const void *params)
{
    ENTER();
    FIND(SbCuNode, node, sb_cu_node_kind, handle);
    return set_work(node, false, type, params);
}

CUresult sb_cu_node_set_in(CUgraphExec executable, CUgraphNode original, CUgraphNodeType type, const void *params)
{
    ENTER();
    SbCuNode *node;
    TRY(sb_cu_executable_node(executable, original, &node));
    return set_work(node, true, type, params);
}

static CUresult write_kernel(SbCuNode *node, CUDA_KERNEL_NODE_PARAMS *params)
{
    const SbCuLaunch *launch = &node->work.launch;
    FIND(SbCuFunction, function, sb_cu_function_kind, launch->function);
    const SbKernelFormat *format = function->format;
    if (!node->arguments)
        node->arguments = sb_cu_alloc(format->param_count * sizeof *node->arguments);
    for (uint32_t i = 0; i < format->param_count; i++)
        node->arguments[i] = launch->params + format->params[i].offset;
    const uint32_t *grid = launch->shape.grid, *block = launch->shape.block;
    *params = (CUDA_KERNEL_NODE_PARAMS){launch->function,
                                        grid[0],
                                        grid[1],
                                        grid[2],
                                        block[0],
                                        block[1],
                                        block[2],
                                        launch->shape.shared,
                                        .kernelParams = node->arguments};
    return CUDA_SUCCESS;
}

CUresult sb_cu_node_get(CUgraphNode handle, CUgraphNodeType type, void *params)
{
    ENTER();
    FIND(SbCuNode, node, sb_cu_node_kind, handle);
    const SbCuWork *work = &node->work;
    REQUIRE(params && work->type == type);
    if (type == CU_GRAPH_NODE_TYPE_KERNEL)
        return write_kernel(node, params);
    CUDA_HOST_NODE_PARAMS host = {work->host.function, work->host.data};
    CUgraph child = type == CU_GRAPH_NODE_TYPE_GRAPH ? work->child->object.handle : NULL;
    const struct {
        const void *bytes;
        size_t size;
    } answers[] = {
        [CU_GRAPH_NODE_TYPE_MEMCPY] = {&work->copy, sizeof work->copy},
        [CU_GRAPH_NODE_TYPE_MEMSET] = {&work->fill, sizeof work->fill},
        [CU_GRAPH_NODE_TYPE_HOST] = {&host, sizeof host},
        [CU_GRAPH_NODE_TYPE_GRAPH] = {&child, sizeof child},
        [CU_GRAPH_NODE_TYPE_WAIT_EVENT] = {&work->event, sizeof work->event},
        [CU_GRAPH_NODE_TYPE_EVENT_RECORD] = {&work->event, sizeof work->event},
        [CU_GRAPH_NODE_TYPE_MEM_ALLOC] = {&work->memory, sizeof work->memory},
        [CU_GRAPH_NODE_TYPE_MEM_FREE] = {&work->memory.dptr, sizeof work->memory.dptr},
        [CU_GRAPH_NODE_TYPE_BATCH_MEM_OP] = {&work->batch, sizeof work->batch},
    };
    REQUIRE(answers[type].bytes);
    memcpy(params, answers[type].bytes, answers[type].size);
    return CUDA_SUCCESS;
}
