/* The calls that add, read and change each type of node. */
#include "program/standin/driver/call.h"
#include "program/standin/driver/node.h"

CUresult cuGraphAddKernelNode_v2(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                 const CUDA_KERNEL_NODE_PARAMS *params)
{
    return sb_cu_node_make(node, graph, after, NULL, count, CU_GRAPH_NODE_TYPE_KERNEL, params);
}

CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *params)
{
    return sb_cu_node_get(node, CU_GRAPH_NODE_TYPE_KERNEL, params);
}

CUresult cuGraphKernelNodeSetParams_v2(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *params)
{
    return sb_cu_node_set(node, CU_GRAPH_NODE_TYPE_KERNEL, params);
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS *params)
{
    return sb_cu_node_set_in(executable, node, CU_GRAPH_NODE_TYPE_KERNEL, params);
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                              const CUDA_MEMCPY3D *params, CUcontext context)
{
    (void)context;
    return sb_cu_node_make(node, graph, after, NULL, count, CU_GRAPH_NODE_TYPE_MEMCPY, params);
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D *params)
{
    return sb_cu_node_get(node, CU_GRAPH_NODE_TYPE_MEMCPY, params);
}

CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D *params)
{
    return sb_cu_node_set(node, CU_GRAPH_NODE_TYPE_MEMCPY, params);
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_MEMCPY3D *params,
                                        CUcontext context)
{
    (void)context;
    return sb_cu_node_set_in(executable, node, CU_GRAPH_NODE_TYPE_MEMCPY, params);
}

CUresult cuGraphAddMemsetNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                              const CUDA_MEMSET_NODE_PARAMS *params, CUcontext context)
{
    (void)context;
    return sb_cu_node_make(node, graph, after, NULL, count, CU_GRAPH_NODE_TYPE_MEMSET, params);
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS *params)
{
    return sb_cu_node_get(node, CU_GRAPH_NODE_TYPE_MEMSET, params);
}

CUresult cuGraphMemsetNodeSetParams(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS *params)
{
    return sb_cu_node_set(node, CU_GRAPH_NODE_TYPE_MEMSET, params);
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS *params,
                                        CUcontext context)
{
    (void)context;
    return sb_cu_node_set_in(executable, node, CU_GRAPH_NODE_TYPE_MEMSET, params);
}

CUresult cuGraphAddHostNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                            const CUDA_HOST_NODE_PARAMS *params)
{
    return sb_cu_node_make(node, graph, after, NULL, count, CU_GRAPH_NODE_TYPE_HOST, params);
}

CUresult cuGraphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS *params)
{
    return sb_cu_node_get(node, CU_GRAPH_NODE_TYPE_HOST, params);
}

CUresult cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS *params)
{
    return sb_cu_node_set(node, CU_GRAPH_NODE_TYPE_HOST, params);
}

CUresult cuGraphExecHostNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_HOST_NODE_PARAMS *params)
{
    return sb_cu_node_set_in(executable, node, CU_GRAPH_NODE_TYPE_HOST, params);
}

CUresult cuGraphAddBatchMemOpNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                  const CUDA_BATCH_MEM_OP_NODE_PARAMS *params)
{
    return sb_cu_node_make(node, graph, after, NULL, count, CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, params);
}

CUresult cuGraphBatchMemOpNodeGetParams(CUgraphNode node, CUDA_BATCH_MEM_OP_NODE_PARAMS *params)
{
    return sb_cu_node_get(node, CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, params);
}

CUresult cuGraphBatchMemOpNodeSetParams(CUgraphNode node, const CUDA_BATCH_MEM_OP_NODE_PARAMS *params)
{
    return sb_cu_node_set(node, CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, params);
}

CUresult cuGraphExecBatchMemOpNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                            const CUDA_BATCH_MEM_OP_NODE_PARAMS *params)
{
    return sb_cu_node_set_in(executable, node, CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, params);
}

CUresult cuGraphAddMemAllocNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                CUDA_MEM_ALLOC_NODE_PARAMS *params)
{
    return sb_cu_node_make(node, graph, after, NULL, count, CU_GRAPH_NODE_TYPE_MEM_ALLOC, params);
}

CUresult cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS *params)
{
    return sb_cu_node_get(node, CU_GRAPH_NODE_TYPE_MEM_ALLOC, params);
}

CUresult cuGraphAddMemFreeNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                               CUdeviceptr address)
{
    return sb_cu_node_make(node, graph, after, NULL, count, CU_GRAPH_NODE_TYPE_MEM_FREE, &address);
}

CUresult cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr *address)
{
    return sb_cu_node_get(node, CU_GRAPH_NODE_TYPE_MEM_FREE, address);
}

CUresult cuGraphAddChildGraphNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                  CUgraph child)
{
    return sb_cu_node_make(node, graph, after, NULL, count, CU_GRAPH_NODE_TYPE_GRAPH, &child);
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *child)
{
    return sb_cu_node_get(node, CU_GRAPH_NODE_TYPE_GRAPH, child);
}

CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraph child)
{
    return sb_cu_node_set_in(executable, node, CU_GRAPH_NODE_TYPE_GRAPH, &child);
}

CUresult cuGraphAddEventRecordNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                   CUevent event)
{
    return sb_cu_node_make(node, graph, after, NULL, count, CU_GRAPH_NODE_TYPE_EVENT_RECORD, &event);
}

CUresult cuGraphEventRecordNodeGetEvent(CUgraphNode node, CUevent *event)
{
    return sb_cu_node_get(node, CU_GRAPH_NODE_TYPE_EVENT_RECORD, event);
}

CUresult cuGraphEventRecordNodeSetEvent(CUgraphNode node, CUevent event)
{
    return sb_cu_node_set(node, CU_GRAPH_NODE_TYPE_EVENT_RECORD, &event);
}

CUresult cuGraphExecEventRecordNodeSetEvent(CUgraphExec executable, CUgraphNode node, CUevent event)
{
    return sb_cu_node_set_in(executable, node, CU_GRAPH_NODE_TYPE_EVENT_RECORD, &event);
}

CUresult cuGraphAddEventWaitNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                 CUevent event)
{
    return sb_cu_node_make(node, graph, after, NULL, count, CU_GRAPH_NODE_TYPE_WAIT_EVENT, &event);
}

CUresult cuGraphEventWaitNodeGetEvent(CUgraphNode node, CUevent *event)
{
    return sb_cu_node_get(node, CU_GRAPH_NODE_TYPE_WAIT_EVENT, event);
}

CUresult cuGraphEventWaitNodeSetEvent(CUgraphNode node, CUevent event)
{
    return sb_cu_node_set(node, CU_GRAPH_NODE_TYPE_WAIT_EVENT, &event);
}

CUresult cuGraphExecEventWaitNodeSetEvent(CUgraphExec executable, CUgraphNode node, CUevent event)
{
    return sb_cu_node_set_in(executable, node, CU_GRAPH_NODE_TYPE_WAIT_EVENT, &event);
}

CUresult cuGraphAddEmptyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count)
{
    return sb_cu_node_make(node, graph, after, NULL, count, CU_GRAPH_NODE_TYPE_EMPTY, NULL);
}

#if CUDA_VERSION >= 12020
/* Each member of the union starts like the parameters that its type's own calls take, except a copy's. */
static const void *params_of(const CUgraphNodeParams *params)
{
    return params->type == CU_GRAPH_NODE_TYPE_MEMCPY ? &params->memcpy.copyParams : (const void *)&params->kernel;
}

static CUresult add_any(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, const CUgraphEdgeData *edges,
                        size_t count, CUgraphNodeParams *params)
{
    REQUIRE(params);
#if CUDA_VERSION >= 12090
    SUPPORT_ONLY(params->type != CU_GRAPH_NODE_TYPE_GRAPH || !params->graph.ownership,
                 "cuGraphAddNode with CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE");
#endif
    return sb_cu_node_make(node, graph, after, edges, count, params->type, params_of(params));
}

CUresult cuGraphAddNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                        CUgraphNodeParams *params)
{
    return add_any(node, graph, after, NULL, count, params);
}

CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams *params)
{
    REQUIRE(params);
    return sb_cu_node_set(node, params->type, params_of(params));
}

CUresult cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraphNodeParams *params)
{
    REQUIRE(params);
    return sb_cu_node_set_in(executable, node, params->type, params_of(params));
}
#endif

#if CUDA_VERSION >= 12030
CUresult cuGraphAddNode_v2(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, const CUgraphEdgeData *edges,
                           size_t count, CUgraphNodeParams *params)
{
    return add_any(node, graph, after, edges, count, params);
}
#endif
