/* What the nodes of an executable graph do. They are copied, since the program may destroy the graph that it came from.
 */
#pragma once

#include "program/injected/program/arguments.h"

typedef struct SbGraphNode SbGraphNode;

typedef struct {
    SB_LIST(SbGraphNode) nodes; /* as the driver lists them */
    bool is_ranked;             /* the edges and the ranks are known */
    bool is_chain;              /* each waits for the one of the rank before */
    bool overlaps;              /* a kernel may start before the one that it depends on has ended */
} SbGraphNodes;

typedef struct {
    size_t from; /* an index among the graph's nodes */
    bool is_programmatic;
} SbGraphEdge;

struct SbGraphNode {
    CUgraphNode handle;
    CUgraphNodeType type;
    size_t rank; /* the length of the longest path to it */
    SB_LIST(SbGraphEdge) dependencies;
    const char *unsafe;
    bool is_disabled, is_opaque; /* an opaque one cannot be run by itself */

    CUDA_MEMCPY3D copy;
    CUDA_MEMSET_NODE_PARAMS fill;
    SbGraphNodes child;
    CUevent event; /* that it records or waits for */

    /* Of a kernel. */
    CUfunction code;
    SbFunction function; /* its params are not kept */
    SbLaunchShape shape;
    CUlaunchAttribute attributes[3]; /* there is room to make it a dependent launch */
    unsigned attribute_count;
    SB_LIST(void *) values;
    SbTracedArguments arguments;
};

void sb_graph_nodes_read(SbGraphNodes *nodes, CUgraph source);
/* Takes what the nodes do from `source`, while the program goes on naming them by their old handles. False if they
 * could not be paired. */
bool sb_graph_nodes_update(SbGraphNodes *nodes, CUgraph source);
void sb_graph_nodes_clear(SbGraphNodes *nodes);
/* Also in child graphs. NULL if there is none. */
SbGraphNode *sb_graph_nodes_find(const SbGraphNodes *nodes, CUgraphNode handle);

void sb_graph_node_set_kernel(SbGraphNode *node, CUfunction code, SbLaunchShape shape, void **values, void **extra);
void sb_graph_node_set_copy(SbGraphNode *node, const CUDA_MEMCPY3D *copy);

/* Of indices, such that each node follows those that it depends on. The caller frees them. */
size_t *sb_graph_nodes_in_order(const SbGraphNodes *nodes);

/* Queues what a kernel, a copy or a fill does. Other nodes do nothing. */
CUresult sb_graph_node_run(const SbGraphNode *node, CUstream stream);
