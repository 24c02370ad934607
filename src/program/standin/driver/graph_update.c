#include "program/standin/driver/graph_update.h"

#include "program/standin/driver/user_object.h"

static void number_nodes(const SbCuGraph *graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++)
        ((SbCuNode *)graph->nodes.items[i])->mark = i;
}

/* Nodes are paired in the order of their making, and so are each node's dependencies. */
static CUgraphExecUpdateResultInfo compare(const SbCuGraph *to, const SbCuGraph *from)
{
    typedef CUgraphExecUpdateResultInfo Info;
    if (to->nodes.count != from->nodes.count)
        return (Info){CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, NULL, NULL};
    number_nodes(to);
    number_nodes(from);
    SB_CU_EACH (SbCuNode, node, from->nodes) {
        const SbCuNode *old = to->nodes.items[node->mark];
        CUgraphNode handle = node->object.handle;
        if (old->in.count != node->in.count)
            return (Info){CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, handle, NULL};
        for (size_t i = 0; i < node->in.count; i++) {
            const SbCuEdge *edge = node->in.items[i], *old_edge = old->in.items[i];
            if (edge->from->mark != old_edge->from->mark || edge->data.type != old_edge->data.type)
                return (Info){CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, handle, edge->from->object.handle};
        }
        if (old->work.type != node->work.type)
            return (Info){CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED, handle, NULL};
        if (node->work.type == CU_GRAPH_NODE_TYPE_KERNEL &&
            node->work.launch.shape.cooperative != old->work.launch.shape.cooperative)
            return (Info){CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED, handle, NULL};
        Info inner =
            node->work.type == CU_GRAPH_NODE_TYPE_GRAPH ? compare(old->work.child, node->work.child) : (Info){0};
        if (inner.result)
            return inner;
    }
    return (Info){0};
}

/* The earlier user objects are kept too, since a launch may still use them. */
static void take_work(SbCuGraph *to, const SbCuGraph *from)
{
    SB_CU_EACH (SbCuNode, node, from->nodes) {
        SbCuNode *old = to->nodes.items[node->mark];
        if (node->work.type == CU_GRAPH_NODE_TYPE_GRAPH)
            take_work(old->work.child, node->work.child);
        else
            sb_cu_node_set_work(old, &node->work);
    }
    sb_cu_user_objects_retain(&to->user_objects, &from->user_objects);
}

CUresult sb_cu_graph_update(SbCuGraph *to, const SbCuGraph *from, CUgraphExecUpdateResultInfo *info)
{
    *info = compare(to, from);
    REQUIRE_ELSE(!info->result, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    take_work(to, from);
    return CUDA_SUCCESS;
}
