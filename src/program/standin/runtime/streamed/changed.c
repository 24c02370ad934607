/* Calls on a stream whose parameters differ between CUDA 12 and 13. CUDA 13 gave the plain name to what 12 has with a
 * suffix. Each argument of either version is passed as one word, so a parameter whose meaning differs is a word here.
 */
#include "../../process/connection.h"
#include "../caller.h"
#include "../entry.h"
#include "../location.h"

#if CUDA_VERSION >= 12030
/* CUDA 13's header gives the per-thread suffix only to the plain names. */
#if CUDA_VERSION >= 13000
#define DRIVER_PREFETCH cuMemPrefetchAsync
#define DRIVER_CAPTURE_INFO cuStreamGetCaptureInfo
#define DRIVER_UPDATE_CAPTURE cuStreamUpdateCaptureDependencies
#else
#define DRIVER_PREFETCH cuMemPrefetchAsync_v2
#define DRIVER_CAPTURE_INFO cuStreamGetCaptureInfo_v3
#define DRIVER_UPDATE_CAPTURE cuStreamUpdateCaptureDependencies_v2
#endif

SB_RUNTIME_SYMBOL("cudaMemPrefetchAsync_v2" SB_STREAM_SUFFIX,
                  prefetch_v2(CUdeviceptr start, size_t size, CUmemLocation location, unsigned flags, CUstream stream),
                  DRIVER_PREFETCH(start, size, location, flags, stream))
SB_RUNTIME_SYMBOL(
    "cudaMemPrefetchAsync" SB_STREAM_SUFFIX,
    prefetch(CUdeviceptr start, size_t size, SbLocationOrDevice where, uintptr_t stream_or_flags, CUstream stream),
    SB_BY_CALLER(DRIVER_PREFETCH(start, size, sb_runtime_location(where.device), 0, (CUstream)stream_or_flags),
                 DRIVER_PREFETCH(start, size, where.location, stream_or_flags, stream)))

SB_RUNTIME_SYMBOL("cudaStreamGetCaptureInfo_v2" SB_STREAM_SUFFIX,
                  capture_info_v2(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
                                  const CUgraphNode **after, size_t *count),
                  DRIVER_CAPTURE_INFO(stream, status, id, graph, after, NULL, count))
SB_RUNTIME_SYMBOL("cudaStreamGetCaptureInfo_v3" SB_STREAM_SUFFIX,
                  capture_info_v3(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
                                  const CUgraphNode **after, const CUgraphEdgeData **edges, size_t *count),
                  DRIVER_CAPTURE_INFO(stream, status, id, graph, after, edges, count))
/* Before CUDA 13, the plain name has only the first three parameters. */
SB_RUNTIME_SYMBOL("cudaStreamGetCaptureInfo" SB_STREAM_SUFFIX,
                  capture_info(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
                               const CUgraphNode **after, const CUgraphEdgeData **edges, size_t *count),
                  SB_BY_CALLER(DRIVER_CAPTURE_INFO(stream, status, id, NULL, NULL, NULL, NULL),
                               DRIVER_CAPTURE_INFO(stream, status, id, graph, after, edges, count)))

SB_RUNTIME_SYMBOL("cudaStreamUpdateCaptureDependencies_v2" SB_STREAM_SUFFIX,
                  update_capture_v2(CUstream stream, CUgraphNode *after, const CUgraphEdgeData *edges, size_t count,
                                    unsigned flags),
                  DRIVER_UPDATE_CAPTURE(stream, after, edges, count, flags))
SB_RUNTIME_SYMBOL("cudaStreamUpdateCaptureDependencies" SB_STREAM_SUFFIX,
                  update_capture(CUstream stream, CUgraphNode *after, uintptr_t count_or_edges, size_t flags_or_count,
                                 unsigned flags),
                  SB_BY_CALLER(DRIVER_UPDATE_CAPTURE(stream, after, NULL, count_or_edges, flags_or_count),
                               DRIVER_UPDATE_CAPTURE(stream, after, (const CUgraphEdgeData *)count_or_edges,
                                                     flags_or_count, flags)))
#endif

/* A batch of copies has another parameter in CUDA 12, and only the form of samebits' own toolkit is served. */
#define IF_OWN_MAJOR(status)                                                                                   \
    (SB_CALLER_MAJOR == CUDART_VERSION / 1000                                                                  \
         ? (int)(status)                                                                                       \
         : sb_standin_unsupported(CUDART_VERSION < 13000 ? "a batch of copies in a program built with CUDA 13" \
                                                         : "a batch of copies in a program built with CUDA 12"))

#if CUDART_VERSION >= 13000
SB_RUNTIME(cudaMemcpyBatchAsync(void *const *to, const void *const *from, const size_t *sizes, size_t count,
                                struct cudaMemcpyAttributes *attributes, size_t *first_uses, size_t attribute_count,
                                cudaStream_t stream),
           IF_OWN_MAJOR(cuMemcpyBatchAsync((CUdeviceptr *)to, (CUdeviceptr *)from, (size_t *)sizes, count,
                                           (CUmemcpyAttributes *)attributes, first_uses, attribute_count, stream)))
SB_RUNTIME(cudaMemcpy3DBatchAsync(size_t count, struct cudaMemcpy3DBatchOp *copies, unsigned long long flags,
                                  cudaStream_t stream),
           IF_OWN_MAJOR(cuMemcpy3DBatchAsync(count, (CUDA_MEMCPY3D_BATCH_OP *)copies, flags, stream)))
#elif CUDART_VERSION >= 12080
SB_RUNTIME(cudaMemcpyBatchAsync(void **to, void **from, size_t *sizes, size_t count,
                                struct cudaMemcpyAttributes *attributes, size_t *first_uses, size_t attribute_count,
                                size_t *failed, cudaStream_t stream),
           IF_OWN_MAJOR(cuMemcpyBatchAsync((CUdeviceptr *)to, (CUdeviceptr *)from, sizes, count,
                                           (CUmemcpyAttributes *)attributes, first_uses, attribute_count, failed,
                                           stream)))
SB_RUNTIME(cudaMemcpy3DBatchAsync(size_t count, struct cudaMemcpy3DBatchOp *copies, size_t *failed,
                                  unsigned long long flags, cudaStream_t stream),
           IF_OWN_MAJOR(cuMemcpy3DBatchAsync(count, (CUDA_MEMCPY3D_BATCH_OP *)copies, failed, flags, stream)))
#endif
