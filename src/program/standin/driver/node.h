/* Between the parameters of a graph's node, as the program gives them, and its work. `params` points to what the calls
 * for that type of node take: a struct, or a CUgraph, a CUevent or a CUdeviceptr. */
#pragma once

#include "program/standin/driver/api.h"

CUresult sb_cu_node_make(CUgraphNode *handle, CUgraph graph, const CUgraphNode *dependencies,
                         const CUgraphEdgeData *edges, size_t count, CUgraphNodeType type, const void *params);
CUresult sb_cu_node_get(CUgraphNode handle, CUgraphNodeType type, void *params);
CUresult sb_cu_node_set(CUgraphNode handle, CUgraphNodeType type, const void *params);
CUresult sb_cu_node_set_in(CUgraphExec executable, CUgraphNode original, CUgraphNodeType type, const void *params);
