/* Graphs and executable graphs as a whole. */
#include "caller.h"
#include "entry.h"

SB_RUNTIME(cudaGraphCreate(cudaGraph_t *graph, unsigned flags), cuGraphCreate(graph, flags))
SB_RUNTIME(cudaGraphDestroy(cudaGraph_t graph), cuGraphDestroy(graph))
SB_RUNTIME(cudaGraphClone(cudaGraph_t *clone, cudaGraph_t graph), cuGraphClone(clone, graph))
SB_RUNTIME(cudaGraphNodeFindInClone(cudaGraphNode_t *found, cudaGraphNode_t node, cudaGraph_t clone),
           cuGraphNodeFindInClone(found, node, clone))
SB_RUNTIME(cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count),
           cuGraphGetNodes(graph, nodes, count))
SB_RUNTIME(cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count),
           cuGraphGetRootNodes(graph, nodes, count))
SB_RUNTIME(cudaGraphDestroyNode(cudaGraphNode_t node), cuGraphDestroyNode(node))
SB_RUNTIME(cudaGraphNodeGetType(cudaGraphNode_t node, enum cudaGraphNodeType *type),
           cuGraphNodeGetType(node, (CUgraphNodeType *)type))
SB_RUNTIME(cudaGraphDebugDotPrint(cudaGraph_t graph, const char *path, unsigned flags),
           cuGraphDebugDotPrint(graph, path, flags))

SB_RUNTIME(cudaGraphInstantiate(cudaGraphExec_t *exec, cudaGraph_t graph, unsigned long long flags),
           SB_IF_KNOWN_CALLER(cuGraphInstantiateWithFlags(exec, graph, flags)))
SB_RUNTIME(cudaGraphInstantiateWithFlags(cudaGraphExec_t *exec, cudaGraph_t graph, unsigned long long flags),
           cuGraphInstantiateWithFlags(exec, graph, flags))
SB_RUNTIME(cudaGraphExecDestroy(cudaGraphExec_t exec), cuGraphExecDestroy(exec))
SB_RUNTIME(cudaGraphExecGetFlags(cudaGraphExec_t exec, unsigned long long *flags),
           cuGraphExecGetFlags(exec, (cuuint64_t *)flags))
SB_RUNTIME(cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph, cudaGraphExecUpdateResultInfo *result),
           SB_IF_KNOWN_CALLER(cuGraphExecUpdate(exec, graph, (CUgraphExecUpdateResultInfo *)result)))
SB_RUNTIME(cudaGraphNodeSetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned is_enabled),
           cuGraphNodeSetEnabled(exec, node, is_enabled))
SB_RUNTIME(cudaGraphNodeGetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned *is_enabled),
           cuGraphNodeGetEnabled(exec, node, is_enabled))

SB_RUNTIME(cudaDeviceGraphMemTrim(int device), cuDeviceGraphMemTrim(device))
SB_RUNTIME(cudaDeviceGetGraphMemAttribute(int device, enum cudaGraphMemAttributeType attribute, void *value),
           cuDeviceGetGraphMemAttribute(device, (CUgraphMem_attribute)attribute, value))
SB_RUNTIME(cudaDeviceSetGraphMemAttribute(int device, enum cudaGraphMemAttributeType attribute, void *value),
           cuDeviceSetGraphMemAttribute(device, (CUgraphMem_attribute)attribute, value))

SB_RUNTIME(cudaUserObjectCreate(cudaUserObject_t *object, void *data, cudaHostFn_t destroy, unsigned count,
                                unsigned flags),
           cuUserObjectCreate(object, data, destroy, count, flags))
SB_RUNTIME(cudaUserObjectRetain(cudaUserObject_t object, unsigned count), cuUserObjectRetain(object, count))
SB_RUNTIME(cudaUserObjectRelease(cudaUserObject_t object, unsigned count), cuUserObjectRelease(object, count))
SB_RUNTIME(cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count, unsigned flags),
           cuGraphRetainUserObject(graph, object, count, flags))
SB_RUNTIME(cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count),
           cuGraphReleaseUserObject(graph, object, count))
