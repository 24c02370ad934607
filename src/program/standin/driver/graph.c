#include "program/standin/driver/graph.h"

#include "program/standin/driver/user_object.h"

static SbCuWork copy_work(const SbCuWork *work)
{
    SbCuWork copy = *work;
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL) {
        copy.launch.params = sb_cu_duplicate(work->launch.params, work->launch.params_size);
        copy.launch.shape.dependent = false;
    } else if (work->type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP) {
        copy.batch.paramArray =
            sb_cu_duplicate(work->batch.paramArray, work->batch.count * sizeof *work->batch.paramArray);
    } else if (work->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
        copy.memory.accessDescs =
            sb_cu_duplicate(work->memory.accessDescs, work->memory.accessDescCount * sizeof(CUmemAccessDesc));
    } else if (work->type == CU_GRAPH_NODE_TYPE_GRAPH) {
        copy.child = sb_cu_graph_clone(work->child);
        copy.child->is_child = true;
    }
    return copy;
}

static void clear_work(SbCuNode *node)
{
    const SbCuWork *work = &node->work;
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL)
        free(work->launch.params);
    else if (work->type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP)
        free(work->batch.paramArray);
    else if (work->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
        free((void *)work->memory.accessDescs);
    else if (work->type == CU_GRAPH_NODE_TYPE_GRAPH)
        sb_cu_destroy(work->child);
    free(node->arguments);
    node->arguments = NULL;
}

void sb_cu_node_set_work(SbCuNode *node, const SbCuWork *work)
{
    SbCuWork copy = copy_work(work);
    clear_work(node);
    node->work = copy;
}

static void clear_node(void *object)
{
    SbCuNode *node = object;
    while (node->in.count)
        sb_cu_edge_remove(node->in.items[node->in.count - 1]);
    while (node->out.count)
        sb_cu_edge_remove(node->out.items[node->out.count - 1]);
    sb_cu_vector_clear(&node->in);
    sb_cu_vector_clear(&node->out);
    sb_cu_vector_remove(&node->graph->nodes, node);
    clear_work(node);
    free(node->attributes);
}

static void clear_graph(void *object)
{
    SbCuGraph *graph = object;
    while (graph->nodes.count)
        sb_cu_destroy(graph->nodes.items[graph->nodes.count - 1]);
    sb_cu_vector_clear(&graph->nodes);
    sb_cu_vector_clear(&graph->edges);
    sb_cu_vector_clear(&graph->order);
    sb_cu_user_objects_release(&graph->user_objects);
}

const SbCuKind sb_cu_graph_kind = {sizeof(SbCuGraph), CUDA_ERROR_INVALID_VALUE, clear_graph};
const SbCuKind sb_cu_node_kind = {sizeof(SbCuNode), CUDA_ERROR_INVALID_VALUE, clear_node};

static SbCuNode *new_node(SbCuGraph *graph, const SbCuWork *work)
{
    SbCuNode *node = sb_cu_new(&sb_cu_node_kind, NULL);
    node->graph = graph;
    node->work = copy_work(work);
    sb_cu_vector_add(&graph->nodes, node);
    return node;
}

static void link_nodes(SbCuNode *from, SbCuNode *to, CUgraphEdgeData data)
{
    SbCuEdge *edge = sb_cu_duplicate(&(SbCuEdge){from, to, data}, sizeof *edge);
    sb_cu_vector_add(&from->out, edge);
    sb_cu_vector_add(&to->in, edge);
    sb_cu_vector_add(&to->graph->edges, edge);
}

SbCuGraph *sb_cu_graph_clone(const SbCuGraph *graph)
{
    SbCuGraph *clone = sb_cu_new(&sb_cu_graph_kind, NULL);
    clone->original = graph->object.handle;
    SB_CU_EACH (SbCuNode, node, graph->nodes) {
        node->mark = clone->nodes.count;
        SbCuNode *copy = new_node(clone, &node->work);
        copy->original = node->object.handle;
        if (node->attributes)
            copy->attributes = sb_cu_duplicate(node->attributes, SB_CU_ATTRIBUTE_COUNT * sizeof *node->attributes);
    }
    SB_CU_EACH (SbCuEdge, edge, graph->edges)
        link_nodes(clone->nodes.items[edge->from->mark], clone->nodes.items[edge->to->mark], edge->data);
    sb_cu_user_objects_retain(&clone->user_objects, &graph->user_objects);
    return clone;
}

SbCuNode *sb_cu_graph_find_clone(const SbCuGraph *graph, CUgraphNode original)
{
    SB_CU_EACH (SbCuNode, node, graph->nodes) {
        if (node->original == original)
            return node;
        SbCuNode *inner =
            node->work.type == CU_GRAPH_NODE_TYPE_GRAPH ? sb_cu_graph_find_clone(node->work.child, original) : NULL;
        if (inner)
            return inner;
    }
    return NULL;
}

bool sb_cu_graph_has_memory_nodes(const SbCuGraph *graph)
{
    SB_CU_EACH (SbCuNode, node, graph->nodes)
        if (node->work.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || node->work.type == CU_GRAPH_NODE_TYPE_MEM_FREE)
            return true;
    return false;
}

CUresult sb_cu_node_find_in(const SbCuGraph *graph, CUgraphNode handle, SbCuNode **node)
{
    *node = sb_cu_find(&sb_cu_node_kind, handle);
    REQUIRE(*node && (*node)->graph == graph);
    return CUDA_SUCCESS;
}

CUresult sb_cu_node_add(SbCuGraph *graph, const SbCuWork *work, const CUgraphNode *dependencies,
                        const CUgraphEdgeData *edges, size_t count, SbCuNode **node)
{
    REQUIRE(dependencies || !count);
    *node = new_node(graph, work);
    CUresult status = CUDA_SUCCESS;
    for (size_t i = 0; !status && i < count; i++) {
        SbCuNode *from;
        status = sb_cu_node_find_in(graph, dependencies[i], &from);
        if (!status)
            status = sb_cu_edge_add(from, *node, edges ? edges[i] : (CUgraphEdgeData){0});
    }
    if (status)
        sb_cu_destroy(*node);
    return status;
}

SbCuEdge *sb_cu_edge_find(const SbCuNode *from, const SbCuNode *to)
{
    SB_CU_EACH (SbCuEdge, edge, to->in)
        if (edge->from == from)
            return edge;
    return NULL;
}

CUresult sb_cu_edge_add(SbCuNode *from, SbCuNode *to, CUgraphEdgeData data)
{
    REQUIRE(from != to && !sb_cu_edge_find(from, to) && data.to_port == 0);
    SUPPORT_ONLY(data.from_port <= CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                 "a graph's edge from CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER");
    if (data.type || data.from_port)
        REQUIRE(data.type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC && from->work.type == CU_GRAPH_NODE_TYPE_KERNEL &&
                to->work.type == CU_GRAPH_NODE_TYPE_KERNEL);
    link_nodes(from, to, data);
    return CUDA_SUCCESS;
}

void sb_cu_edge_remove(SbCuEdge *edge)
{
    sb_cu_vector_remove(&edge->from->out, edge);
    sb_cu_vector_remove(&edge->to->in, edge);
    sb_cu_vector_remove(&edge->to->graph->edges, edge);
    free(edge);
}
