/* The nodes of graphs. Each kind can be added, set in a graph, set in an executable graph, and read back. */
#include <string.h>

#include "caller.h"
#include "context.h"
#include "copy_params.h"
#include "registry.h"

#define NEW_NODE cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t after_count
#define NEW_NODE_ARGUMENTS node, graph, after, after_count

/* Makes `call`, which may use `result`, unless the conversion has failed. */
#define CONVERTING(converted, call)                  \
    ({                                               \
        __auto_type result = (converted);            \
        result.status ? result.status : (int)(call); \
    })

typedef struct {
    int status;
    CUDA_KERNEL_NODE_PARAMS params;
} KernelParams;

static KernelParams convert_kernel(const struct cudaKernelNodeParams *in)
{
    if (!in)
        return (KernelParams){.status = cudaErrorInvalidValue};
    CUDA_KERNEL_NODE_PARAMS out = {
        .gridDimX = in->gridDim.x,
        .gridDimY = in->gridDim.y,
        .gridDimZ = in->gridDim.z,
        .blockDimX = in->blockDim.x,
        .blockDimY = in->blockDim.y,
        .blockDimZ = in->blockDim.z,
        .sharedMemBytes = in->sharedMemBytes,
        .kernelParams = in->kernelParams,
        .extra = in->extra,
    };
    int status = sb_runtime_find_function(in->func, &out.func);
    return (KernelParams){status, out};
}

static int get_kernel(cudaGraphNode_t node, struct cudaKernelNodeParams *out)
{
    CUDA_KERNEL_NODE_PARAMS in = {0};
    if (!out)
        return cudaErrorInvalidValue;
    SB_RETURN_IF_FAILED(cuGraphKernelNodeGetParams(node, &in));
    const void *address = sb_runtime_host_address(in.func);
    *out = (struct cudaKernelNodeParams){
        .func = address ? (void *)address : in.func,
        .gridDim = {in.gridDimX, in.gridDimY, in.gridDimZ},
        .blockDim = {in.blockDimX, in.blockDimY, in.blockDimZ},
        .sharedMemBytes = in.sharedMemBytes,
        .kernelParams = in.kernelParams,
        .extra = in.extra,
    };
    return cudaSuccess;
}

static int get_copy(cudaGraphNode_t node, struct cudaMemcpy3DParms *out)
{
    CUDA_MEMCPY3D in;
    if (!out)
        return cudaErrorInvalidValue;
    SB_RETURN_IF_FAILED(cuGraphMemcpyNodeGetParams(node, &in));
    return sb_runtime_describe_copy(&in, out);
}

SB_RUNTIME(cudaGraphAddKernelNode(NEW_NODE, const struct cudaKernelNodeParams *params),
           CONVERTING(convert_kernel(params), cuGraphAddKernelNode(NEW_NODE_ARGUMENTS, &result.params)))
SB_RUNTIME(cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const struct cudaKernelNodeParams *params),
           CONVERTING(convert_kernel(params), cuGraphKernelNodeSetParams(node, &result.params)))
SB_RUNTIME(cudaGraphExecKernelNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                            const struct cudaKernelNodeParams *params),
           CONVERTING(convert_kernel(params), cuGraphExecKernelNodeSetParams(exec, node, &result.params)))
SB_RUNTIME(cudaGraphKernelNodeGetParams(cudaGraphNode_t node, struct cudaKernelNodeParams *params),
           get_kernel(node, params))
SB_RUNTIME(cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t to, cudaGraphNode_t from),
           cuGraphKernelNodeCopyAttributes(to, from))
SB_RUNTIME(cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID attribute,
                                           cudaKernelNodeAttrValue *value),
           cuGraphKernelNodeGetAttribute(node, (CUkernelNodeAttrID)attribute, (CUkernelNodeAttrValue *)value))
SB_RUNTIME(cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID attribute,
                                           const cudaKernelNodeAttrValue *value),
           cuGraphKernelNodeSetAttribute(node, (CUkernelNodeAttrID)attribute, (const CUkernelNodeAttrValue *)value))

#define UNPACK(...) __VA_ARGS__
#define COPY_NODE(form, parameters, converted)                                                                      \
    SB_RUNTIME(                                                                                                     \
        cudaGraphAddMemcpyNode##form(NEW_NODE, UNPACK parameters),                                                  \
        CONVERTING(converted, cuGraphAddMemcpyNode(NEW_NODE_ARGUMENTS, &result.box, sb_runtime_current_context()))) \
    SB_RUNTIME(cudaGraphMemcpyNodeSetParams##form(cudaGraphNode_t node, UNPACK parameters),                         \
               CONVERTING(converted, cuGraphMemcpyNodeSetParams(node, &result.box)))                                \
    SB_RUNTIME(                                                                                                     \
        cudaGraphExecMemcpyNodeSetParams##form(cudaGraphExec_t exec, cudaGraphNode_t node, UNPACK parameters),      \
        CONVERTING(converted, cuGraphExecMemcpyNodeSetParams(exec, node, &result.box, sb_runtime_current_context())))

COPY_NODE(, (const struct cudaMemcpy3DParms *params), sb_runtime_copy_3d(params))
COPY_NODE(1D, (void *to, const void *from, size_t size, enum cudaMemcpyKind kind),
          sb_runtime_copy_1d(SB_AT_POINTER(to), SB_AT_POINTER(from), size, kind))
COPY_NODE(ToSymbol, (const void *symbol, const void *from, size_t size, size_t offset, enum cudaMemcpyKind kind),
          sb_runtime_copy_1d(SB_AT_SYMBOL(symbol, offset), SB_AT_POINTER(from), size, kind))
COPY_NODE(FromSymbol, (void *to, const void *symbol, size_t size, size_t offset, enum cudaMemcpyKind kind),
          sb_runtime_copy_1d(SB_AT_POINTER(to), SB_AT_SYMBOL(symbol, offset), size, kind))
SB_RUNTIME(cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, struct cudaMemcpy3DParms *params), get_copy(node, params))

/* Both APIs lay out the parameters of the remaining kinds alike. */
SB_RUNTIME(cudaGraphAddMemsetNode(NEW_NODE, const struct cudaMemsetParams *params),
           cuGraphAddMemsetNode(NEW_NODE_ARGUMENTS, (const CUDA_MEMSET_NODE_PARAMS *)params,
                                sb_runtime_current_context()))
SB_RUNTIME(cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const struct cudaMemsetParams *params),
           cuGraphMemsetNodeSetParams(node, (const CUDA_MEMSET_NODE_PARAMS *)params))
SB_RUNTIME(cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                            const struct cudaMemsetParams *params),
           cuGraphExecMemsetNodeSetParams(exec, node, (const CUDA_MEMSET_NODE_PARAMS *)params,
                                          sb_runtime_current_context()))
SB_RUNTIME(cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, struct cudaMemsetParams *params),
           cuGraphMemsetNodeGetParams(node, (CUDA_MEMSET_NODE_PARAMS *)params))

SB_RUNTIME(cudaGraphAddHostNode(NEW_NODE, const struct cudaHostNodeParams *params),
           cuGraphAddHostNode(NEW_NODE_ARGUMENTS, (const CUDA_HOST_NODE_PARAMS *)params))
SB_RUNTIME(cudaGraphHostNodeSetParams(cudaGraphNode_t node, const struct cudaHostNodeParams *params),
           cuGraphHostNodeSetParams(node, (const CUDA_HOST_NODE_PARAMS *)params))
SB_RUNTIME(cudaGraphExecHostNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                          const struct cudaHostNodeParams *params),
           cuGraphExecHostNodeSetParams(exec, node, (const CUDA_HOST_NODE_PARAMS *)params))
SB_RUNTIME(cudaGraphHostNodeGetParams(cudaGraphNode_t node, struct cudaHostNodeParams *params),
           cuGraphHostNodeGetParams(node, (CUDA_HOST_NODE_PARAMS *)params))

SB_RUNTIME(cudaGraphAddEventRecordNode(NEW_NODE, cudaEvent_t event),
           cuGraphAddEventRecordNode(NEW_NODE_ARGUMENTS, event))
SB_RUNTIME(cudaGraphEventRecordNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event),
           cuGraphEventRecordNodeSetEvent(node, event))
SB_RUNTIME(cudaGraphExecEventRecordNodeSetEvent(cudaGraphExec_t exec, cudaGraphNode_t node, cudaEvent_t event),
           cuGraphExecEventRecordNodeSetEvent(exec, node, event))
SB_RUNTIME(cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *event),
           cuGraphEventRecordNodeGetEvent(node, event))

SB_RUNTIME(cudaGraphAddEventWaitNode(NEW_NODE, cudaEvent_t event), cuGraphAddEventWaitNode(NEW_NODE_ARGUMENTS, event))
SB_RUNTIME(cudaGraphEventWaitNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event),
           cuGraphEventWaitNodeSetEvent(node, event))
SB_RUNTIME(cudaGraphExecEventWaitNodeSetEvent(cudaGraphExec_t exec, cudaGraphNode_t node, cudaEvent_t event),
           cuGraphExecEventWaitNodeSetEvent(exec, node, event))
SB_RUNTIME(cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *event),
           cuGraphEventWaitNodeGetEvent(node, event))

SB_RUNTIME(cudaGraphAddEmptyNode(NEW_NODE), cuGraphAddEmptyNode(NEW_NODE_ARGUMENTS))
SB_RUNTIME(cudaGraphAddChildGraphNode(NEW_NODE, cudaGraph_t child), cuGraphAddChildGraphNode(NEW_NODE_ARGUMENTS, child))
SB_RUNTIME(cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node, cudaGraph_t child),
           cuGraphExecChildGraphNodeSetParams(exec, node, child))
SB_RUNTIME(cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t *child),
           cuGraphChildGraphNodeGetGraph(node, child))

SB_RUNTIME(cudaGraphAddMemAllocNode(NEW_NODE, struct cudaMemAllocNodeParams *params),
           cuGraphAddMemAllocNode(NEW_NODE_ARGUMENTS, (CUDA_MEM_ALLOC_NODE_PARAMS *)params))
SB_RUNTIME(cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, struct cudaMemAllocNodeParams *params),
           cuGraphMemAllocNodeGetParams(node, (CUDA_MEM_ALLOC_NODE_PARAMS *)params))
SB_RUNTIME(cudaGraphAddMemFreeNode(NEW_NODE, void *pointer),
           cuGraphAddMemFreeNode(NEW_NODE_ARGUMENTS, (CUdeviceptr)pointer))
SB_RUNTIME(cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void *pointer),
           cuGraphMemFreeNodeGetParams(node, pointer))

#if CUDA_VERSION >= 12030
typedef struct {
    int status;
    CUgraphNodeParams params;
} NodeParams;

static NodeParams convert_node(const struct cudaGraphNodeParams *in)
{
    NodeParams out = {.status = in ? cudaSuccess : cudaErrorInvalidValue};
    if (!in)
        return out;
    _Static_assert(sizeof out.params == sizeof *in, "one layout");
    memcpy(&out.params, in, sizeof *in);
    if (in->type == cudaGraphNodeTypeKernel) {
        out.params.kernel.kern = NULL;
        out.params.kernel.ctx = NULL;
        out.status = sb_runtime_find_function(in->kernel.func, &out.params.kernel.func);
    } else if (in->type == cudaGraphNodeTypeMemcpy) {
        SbCopyParams copy = sb_runtime_copy_3d(&in->memcpy.copyParams);
        out.params.memcpy = (CUDA_MEMCPY_NODE_PARAMS){.copyCtx = sb_runtime_current_context(), .copyParams = copy.box};
        out.status = copy.status;
    } else if (in->type == cudaGraphNodeTypeMemset) {
        out.params.memset.ctx = sb_runtime_current_context();
    } else if (in->type == cudaGraphNodeTypeConditional) {
        out.params.conditional.ctx = sb_runtime_current_context();
    }
    return out;
}

static int add_node(NEW_NODE, const CUgraphEdgeData *edges, struct cudaGraphNodeParams *params)
{
    NodeParams converted = convert_node(params);
    if (converted.status)
        return converted.status;
    SB_RETURN_IF_FAILED(cuGraphAddNode_v2(node, graph, after, edges, after_count, &converted.params));
    if (params->type == cudaGraphNodeTypeMemAlloc)
        params->alloc.dptr = (void *)converted.params.alloc.dptr;
    if (params->type == cudaGraphNodeTypeConditional)
        params->conditional.phGraph_out = converted.params.conditional.phGraph_out;
    return cudaSuccess;
}

SB_RUNTIME_SYMBOL("cudaGraphAddNode_v2",
                  add_node_v2(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                              const CUgraphEdgeData *edges, size_t after_count, struct cudaGraphNodeParams *params),
                  add_node(NEW_NODE_ARGUMENTS, edges, params))
/* In CUDA 12 this name has no parameter for the edges' data. */
SB_RUNTIME_SYMBOL("cudaGraphAddNode",
                  add_node_by_caller(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                                     uintptr_t count_or_edges, uintptr_t params_or_count,
                                     struct cudaGraphNodeParams *params),
                  SB_BY_CALLER(add_node(node, graph, after, count_or_edges, NULL, (void *)params_or_count),
                               add_node(node, graph, after, params_or_count, (void *)count_or_edges, params)))
SB_RUNTIME(cudaGraphNodeSetParams(cudaGraphNode_t node, struct cudaGraphNodeParams *params),
           CONVERTING(convert_node(params), cuGraphNodeSetParams(node, &result.params)))
SB_RUNTIME(cudaGraphExecNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node, struct cudaGraphNodeParams *params),
           CONVERTING(convert_node(params), cuGraphExecNodeSetParams(exec, node, &result.params)))
SB_RUNTIME(cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle *handle, cudaGraph_t graph, unsigned initial,
                                            unsigned flags),
           cuGraphConditionalHandleCreate((CUgraphConditionalHandle *)handle, graph, sb_runtime_current_context(),
                                          initial, flags))
#endif
