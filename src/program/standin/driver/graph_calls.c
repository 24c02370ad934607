/* A graph's nodes and edges, whatever their work. */
#include "program/standin/driver/graph.h"

#define ENTER_GRAPH(handle) \
    ENTER();                \
    FIND(SbCuGraph, graph, sb_cu_graph_kind, handle)
#define ENTER_NODE(handle) \
    ENTER();               \
    FIND(SbCuNode, node, sb_cu_node_kind, handle)

CUresult cuGraphCreate(CUgraph *handle, unsigned flags)
{
    ENTER();
    REQUIRE(handle && flags == 0);
    *handle = ((SbCuObject *)sb_cu_new(&sb_cu_graph_kind, NULL))->handle;
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph handle)
{
    ENTER_GRAPH(handle);
    REQUIRE(!graph->is_child);
    sb_cu_destroy(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph *clone, CUgraph handle)
{
    ENTER_GRAPH(handle);
    REQUIRE(clone);
    REQUIRE_ELSE(!sb_cu_graph_has_memory_nodes(graph), CUDA_ERROR_NOT_SUPPORTED);
    *clone = sb_cu_graph_clone(graph)->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeFindInClone(CUgraphNode *found, CUgraphNode original, CUgraph handle)
{
    ENTER_GRAPH(handle);
    const SbCuNode *node = original ? sb_cu_graph_find_clone(graph, original) : NULL;
    REQUIRE(found && node);
    *found = node->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroyNode(CUgraphNode handle)
{
    ENTER_NODE(handle);
    REQUIRE_ELSE(!sb_cu_graph_has_memory_nodes(node->graph), CUDA_ERROR_NOT_SUPPORTED);
    sb_cu_destroy(node);
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode handle, CUgraphNodeType *type)
{
    ENTER_NODE(handle);
    REQUIRE(type);
    *type = node->work.type;
    return CUDA_SUCCESS;
}

/* The room that is left over is filled with NULL. */
static CUresult list_nodes(CUgraph handle, bool only_roots, CUgraphNode *nodes, size_t *count)
{
    ENTER_GRAPH(handle);
    REQUIRE(count);
    size_t found = 0;
    if (nodes)
        memset(nodes, 0, *count * sizeof *nodes);
    SB_CU_EACH (SbCuNode, node, graph->nodes) {
        if ((only_roots && node->in.count) || (nodes && found == *count))
            continue;
        if (nodes)
            nodes[found] = node->object.handle;
        found++;
    }
    *count = found;
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    return list_nodes(graph, false, nodes, count);
}

CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    return list_nodes(graph, true, nodes, count);
}

static CUresult list_edges(const SbCuVector *edges, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *data,
                           size_t *count)
{
    REQUIRE(count && (from || to || !data));
    size_t room = from || to ? *count : 0;
    for (size_t i = 0; i < room; i++) {
        const SbCuEdge *edge = i < edges->count ? edges->items[i] : NULL;
#if CUDA_VERSION >= 12030
        REQUIRE_ELSE(data || !edge || !sb_cu_edge_is_programmatic(edge), CUDA_ERROR_LOSSY_QUERY);
#endif
        if (from)
            from[i] = edge ? edge->from->object.handle : NULL;
        if (to)
            to[i] = edge ? edge->to->object.handle : NULL;
        if (data)
            data[i] = edge ? edge->data : (CUgraphEdgeData){0};
    }
    if ((!from && !to) || room > edges->count)
        *count = edges->count;
    return CUDA_SUCCESS;
}

CUresult cuGraphGetEdges_v2(CUgraph handle, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *data, size_t *count)
{
    ENTER_GRAPH(handle);
    REQUIRE(!from == !to);
    return list_edges(&graph->edges, from, to, data, count);
}

CUresult cuGraphNodeGetDependencies_v2(CUgraphNode handle, CUgraphNode *from, CUgraphEdgeData *data, size_t *count)
{
    ENTER_NODE(handle);
    return list_edges(&node->in, from, NULL, data, count);
}

CUresult cuGraphNodeGetDependentNodes_v2(CUgraphNode handle, CUgraphNode *to, CUgraphEdgeData *data, size_t *count)
{
    ENTER_NODE(handle);
    return list_edges(&node->out, NULL, to, data, count);
}

static CUresult change_edges(CUgraph handle, bool adds, const CUgraphNode *from, const CUgraphNode *to,
                             const CUgraphEdgeData *data, size_t count)
{
    ENTER_GRAPH(handle);
    REQUIRE(!count || (from && to));
    REQUIRE_ELSE(adds || !sb_cu_graph_has_memory_nodes(graph), CUDA_ERROR_NOT_SUPPORTED);
    for (size_t i = 0; i < count; i++) {
        SbCuNode *first, *second;
        TRY(sb_cu_node_find_in(graph, from[i], &first));
        TRY(sb_cu_node_find_in(graph, to[i], &second));
        CUgraphEdgeData wanted = data ? data[i] : (CUgraphEdgeData){0};
        if (adds) {
            TRY(sb_cu_edge_add(first, second, wanted));
        } else {
            SbCuEdge *edge = sb_cu_edge_find(first, second);
            REQUIRE(edge && memcmp(&edge->data, &wanted, sizeof wanted) == 0);
            sb_cu_edge_remove(edge);
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                   const CUgraphEdgeData *data, size_t count)
{
    return change_edges(graph, true, from, to, data, count);
}

CUresult cuGraphRemoveDependencies_v2(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                      const CUgraphEdgeData *data, size_t count)
{
    return change_edges(graph, false, from, to, data, count);
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode handle, CUkernelNodeAttrID id, CUkernelNodeAttrValue *value)
{
    ENTER_NODE(handle);
    REQUIRE(value && node->work.type == CU_GRAPH_NODE_TYPE_KERNEL && (unsigned)id < SB_CU_ATTRIBUTE_COUNT);
    *value = node->attributes ? node->attributes[id] : (CUkernelNodeAttrValue){0};
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        value->cooperative = node->work.launch.shape.cooperative;
    else if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        memcpy(&value->clusterDim, node->work.launch.shape.cluster, sizeof value->clusterDim);
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeSetAttribute(CUgraphNode handle, CUkernelNodeAttrID id, const CUkernelNodeAttrValue *value)
{
    ENTER_NODE(handle);
    REQUIRE(value && node->work.type == CU_GRAPH_NODE_TYPE_KERNEL && (unsigned)id < SB_CU_ATTRIBUTE_COUNT &&
            id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
    TRY(sb_cu_launch_set_attribute(&node->work.launch, id, value));
    if (!node->attributes)
        node->attributes = sb_cu_alloc(SB_CU_ATTRIBUTE_COUNT * sizeof *node->attributes);
    node->attributes[id] = *value;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeCopyAttributes(CUgraphNode to, CUgraphNode from)
{
    static const CUkernelNodeAttrID ids[] = {CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW,
                                             CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                             CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                             CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
                                             CU_LAUNCH_ATTRIBUTE_PRIORITY,
                                             CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP,
                                             CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        CUkernelNodeAttrValue value;
        TRY(cuGraphKernelNodeGetAttribute(from, ids[i], &value));
        TRY(cuGraphKernelNodeSetAttribute(to, ids[i], &value));
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphRetainUserObject(CUgraph handle, CUuserObject object, unsigned count, unsigned flags)
{
    ENTER_GRAPH(handle);
    REQUIRE(flags <= CU_GRAPH_USER_OBJECT_MOVE);
    TRY(cuUserObjectRetain(object, count));
    for (unsigned i = 0; i < count; i++)
        sb_cu_vector_add(&graph->user_objects, object);
    return flags ? cuUserObjectRelease(object, count) : CUDA_SUCCESS;
}

CUresult cuGraphReleaseUserObject(CUgraph handle, CUuserObject object, unsigned count)
{
    ENTER_GRAPH(handle);
    unsigned held = 0;
    SB_CU_EACH (void, each, graph->user_objects)
        held += each == object;
    REQUIRE(count && count <= held);
    for (unsigned i = 0; i < count; i++)
        sb_cu_vector_remove(&graph->user_objects, object);
    return cuUserObjectRelease(object, count);
}
