/* The remaining calls that take a stream, or that depend on which one is the default. */
#include "../caller.h"
#include "../entry.h"

static int get_entry_point(const char *name, void **function, int version, unsigned long long flags, void *found)
{
    CUdriverProcAddressQueryResult result;
    int status = cuGetProcAddress(name, function, version, flags, found ? found : &result);
    return status == CUDA_ERROR_NOT_FOUND ? cudaSuccess : status;
}

SB_RUNTIME(cudaStreamSynchronize(cudaStream_t stream), cuStreamSynchronize(stream))
SB_RUNTIME(cudaStreamQuery(cudaStream_t stream), cuStreamQuery(stream))
SB_RUNTIME(cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags),
           cuStreamWaitEvent(stream, event, flags))
SB_RUNTIME(cudaEventRecord(cudaEvent_t event, cudaStream_t stream), cuEventRecord(event, stream))
SB_RUNTIME(cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags),
           cuEventRecordWithFlags(event, stream, flags))
SB_RUNTIME(cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data),
           cuLaunchHostFunc(stream, function, data))
SB_RUNTIME(cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data, unsigned flags),
           cuStreamAddCallback(stream, (CUstreamCallback)callback, data, flags))

SB_RUNTIME(cudaStreamGetFlags(cudaStream_t stream, unsigned *flags), cuStreamGetFlags(stream, flags))
SB_RUNTIME(cudaStreamGetPriority(cudaStream_t stream, int *priority), cuStreamGetPriority(stream, priority))
SB_RUNTIME(cudaStreamGetId(cudaStream_t stream, unsigned long long *id), cuStreamGetId(stream, id))
SB_RUNTIME(cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from), cuStreamCopyAttributes(to, from))
SB_RUNTIME(cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID attribute, cudaStreamAttrValue *value),
           cuStreamGetAttribute(stream, (CUstreamAttrID)attribute, (CUstreamAttrValue *)value))
SB_RUNTIME(cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute, const cudaStreamAttrValue *value),
           cuStreamSetAttribute(stream, (CUstreamAttrID)attribute, (const CUstreamAttrValue *)value))
#if CUDART_VERSION >= 12080
SB_RUNTIME(cudaStreamGetDevice(cudaStream_t stream, int *device), cuStreamGetDevice(stream, device))
#endif

SB_RUNTIME(cudaMallocAsync(void **pointer, size_t size, cudaStream_t stream),
           cuMemAllocAsync((CUdeviceptr *)pointer, size, stream))
SB_RUNTIME(cudaMallocFromPoolAsync(void **pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream),
           cuMemAllocFromPoolAsync((CUdeviceptr *)pointer, size, pool, stream))
SB_RUNTIME(cudaFreeAsync(void *pointer, cudaStream_t stream),
           pointer ? cuMemFreeAsync((CUdeviceptr)pointer, stream) : CUDA_SUCCESS)
SB_RUNTIME(cudaStreamAttachMemAsync(cudaStream_t stream, void *start, size_t size, unsigned flags),
           cuStreamAttachMemAsync(stream, (CUdeviceptr)start, size, flags))
#if CUDART_VERSION >= 13000
SB_RUNTIME(cudaMemPrefetchBatchAsync(void **starts, size_t *sizes, size_t count, struct cudaMemLocation *locations,
                                     size_t *first_uses, size_t location_count, unsigned long long flags,
                                     cudaStream_t stream),
           cuMemPrefetchBatchAsync((CUdeviceptr *)starts, sizes, count, (CUmemLocation *)locations, first_uses,
                                   location_count, flags, stream))
#endif

SB_RUNTIME(cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode),
           cuStreamBeginCapture(stream, (CUstreamCaptureMode)mode))
SB_RUNTIME(cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph), cuStreamEndCapture(stream, graph))
SB_RUNTIME(cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status),
           cuStreamIsCapturing(stream, (CUstreamCaptureStatus *)status))
SB_RUNTIME(cudaGraphInstantiateWithParams(cudaGraphExec_t *exec, cudaGraph_t graph, cudaGraphInstantiateParams *params),
           cuGraphInstantiateWithParams(exec, graph, (CUDA_GRAPH_INSTANTIATE_PARAMS *)params))
SB_RUNTIME(cudaGraphUpload(cudaGraphExec_t exec, cudaStream_t stream), cuGraphUpload(exec, stream))
SB_RUNTIME(cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream), cuGraphLaunch(exec, stream))
#if CUDART_VERSION >= 12030
SB_RUNTIME(cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t *after,
                                         const cudaGraphEdgeData *edges, size_t count, enum cudaStreamCaptureMode mode),
           cuStreamBeginCaptureToGraph(stream, graph, after, (const CUgraphEdgeData *)edges, count,
                                       (CUstreamCaptureMode)mode))
#endif

SB_RUNTIME_SYMBOL("cudaGetDriverEntryPoint" SB_STREAM_SUFFIX,
                  entry_point(const char *name, void **function, unsigned long long flags, void *found),
                  SB_IF_KNOWN_CALLER(get_entry_point(name, function, sb_runtime_version(SB_CALLER_MAJOR), flags,
                                                     found)))
SB_RUNTIME_SYMBOL("cudaGetDriverEntryPointByVersion" SB_STREAM_SUFFIX,
                  entry_point_by_version(const char *name, void **function, unsigned version, unsigned long long flags,
                                         void *found),
                  get_entry_point(name, function, version, flags, found))
