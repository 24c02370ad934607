/* Calls whose parameters differ between CUDA 12 and 13; see streamed/changed.c. */
#include "caller.h"
#include "location.h"

#if CUDA_VERSION >= 12030
SB_RUNTIME_SYMBOL("cudaMemAdvise_v2",
                  advise_v2(CUdeviceptr start, size_t size, CUmem_advise advice, CUmemLocation location),
                  cuMemAdvise_v2(start, size, advice, location))
SB_RUNTIME_SYMBOL("cudaMemAdvise",
                  advise(CUdeviceptr start, size_t size, CUmem_advise advice, SbLocationOrDevice where),
                  cuMemAdvise_v2(start, size, advice,
                                 SB_CALLER_MAJOR < 13 ? sb_runtime_location(where.device) : where.location))

/* CUDA 13 put the edges' data before the last parameter, which is of type `Last`. */
#define UNPACK(...) __VA_ARGS__
#define WITH_EDGE_DATA(name, parameters, arguments, Last)                                                         \
    SB_RUNTIME_SYMBOL("cuda" #name "_v2", name##_with_data(UNPACK parameters, CUgraphEdgeData *edges, Last last), \
                      cu##name##_v2(UNPACK arguments, edges, last))                                               \
    SB_RUNTIME_SYMBOL("cuda" #name, name##_by_caller(UNPACK parameters, uintptr_t last_or_edges, Last last),      \
                      SB_BY_CALLER(cu##name##_v2(UNPACK arguments, NULL, (Last)last_or_edges),                    \
                                   cu##name##_v2(UNPACK arguments, (CUgraphEdgeData *)last_or_edges, last)))

WITH_EDGE_DATA(GraphAddDependencies, (CUgraph graph, const CUgraphNode *from, const CUgraphNode *to), (graph, from, to),
               size_t)
WITH_EDGE_DATA(GraphRemoveDependencies, (CUgraph graph, const CUgraphNode *from, const CUgraphNode *to),
               (graph, from, to), size_t)
WITH_EDGE_DATA(GraphGetEdges, (CUgraph graph, CUgraphNode *from, CUgraphNode *to), (graph, from, to), size_t *)
WITH_EDGE_DATA(GraphNodeGetDependencies, (CUgraphNode node, CUgraphNode *found), (node, found), size_t *)
WITH_EDGE_DATA(GraphNodeGetDependentNodes, (CUgraphNode node, CUgraphNode *found), (node, found), size_t *)
#endif
