/* Graphs of work, as the program builds them and as an executable graph keeps a copy. */
#pragma once

#include "program/standin/driver/work.h"

typedef struct SbCuNode SbCuNode;

typedef struct {
    SbCuNode *from, *to;
    CUgraphEdgeData data;
} SbCuEdge;

struct SbCuNode {
    SbCuObject object;
    SbCuGraph *graph;
    SbCuWork work;
    SbCuVector in, out;   /* SbCuEdge */
    CUgraphNode original; /* that it was cloned from */
    bool is_disabled;
    CUlaunchAttributeValue *attributes; /* SB_CU_ATTRIBUTE_COUNT of them, once the program has set one */
    void **arguments;                   /* into the launch's parameters, once the program has asked for them */
    size_t mark;                        /* for whichever walk of the graph is under way */

    /* In an executable graph. */
    SbHandle stream;
    SbHandle event;           /* recorded after it; 0 if nothing in another stream follows it */
    const SbCuEdge *in_chain; /* from the node before it in its stream */
};

struct SbCuGraph {
    SbCuObject object;
    SbCuVector nodes, edges; /* in the order of their making */
    SbCuVector user_objects; /* a handle for each reference */
    CUgraph original;
    bool is_child;

    /* In an executable graph. */
    SbCuVector order; /* the nodes, each after its dependencies */
    SbHandle start;   /* an event */
};

extern const SbCuKind sb_cu_graph_kind, sb_cu_node_kind;

SbCuGraph *sb_cu_graph_clone(const SbCuGraph *graph);
/* Also in child graphs. NULL if none was cloned from that node. */
SbCuNode *sb_cu_graph_find_clone(const SbCuGraph *graph, CUgraphNode original);
/* A child graph has none. */
bool sb_cu_graph_has_memory_nodes(const SbCuGraph *graph);

/* These copy the work. `edges` may be NULL. */
CUresult sb_cu_node_add(SbCuGraph *graph, const SbCuWork *work, const CUgraphNode *dependencies,
                        const CUgraphEdgeData *edges, size_t count, SbCuNode **node);
void sb_cu_node_set_work(SbCuNode *node, const SbCuWork *work);
CUresult sb_cu_node_find_in(const SbCuGraph *graph, CUgraphNode handle, SbCuNode **node);

SbCuEdge *sb_cu_edge_find(const SbCuNode *from, const SbCuNode *to);
CUresult sb_cu_edge_add(SbCuNode *from, SbCuNode *to, CUgraphEdgeData data);
void sb_cu_edge_remove(SbCuEdge *edge);

static inline bool sb_cu_edge_is_programmatic(const SbCuEdge *edge)
{
    return edge->data.type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
}
