/* The toolkit's declarations of the driver API, as a driver sees them: every version of a function has its own name,
 * and no macro renames one. */
#pragma once

/* The symbols of the functions that this folder defines and calls start with sb_inner_. Those with the public names are
 * in exports.c, so CUPTI's callbacks show the calls that come from outside, and not how they are carried out. */
#ifndef SB_CU_PUBLIC_NAMES
#include "inner_names.h"
#endif

#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>

#if CUDA_VERSION < 12030
typedef struct {
    unsigned char from_port, to_port, type, reserved[5];
} CUgraphEdgeData;
enum { CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC = 1, CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC = 1 };
#endif

/* A program that was built with a newer toolkit than ours may call these, and the older forms are built on them. */
// NOLINTBEGIN(readability-redundant-declaration)
CUresult cuGraphGetEdges_v2(CUgraph, CUgraphNode *, CUgraphNode *, CUgraphEdgeData *, size_t *);
CUresult cuGraphNodeGetDependencies_v2(CUgraphNode, CUgraphNode *, CUgraphEdgeData *, size_t *);
CUresult cuGraphNodeGetDependentNodes_v2(CUgraphNode, CUgraphNode *, CUgraphEdgeData *, size_t *);
CUresult cuGraphAddDependencies_v2(CUgraph, const CUgraphNode *, const CUgraphNode *, const CUgraphEdgeData *, size_t);
CUresult cuGraphRemoveDependencies_v2(CUgraph, const CUgraphNode *, const CUgraphNode *, const CUgraphEdgeData *,
                                      size_t);
CUresult cuStreamGetCaptureInfo_v3(CUstream, CUstreamCaptureStatus *, cuuint64_t *, CUgraph *, const CUgraphNode **,
                                   const CUgraphEdgeData **, size_t *);
CUresult cuStreamUpdateCaptureDependencies_v2(CUstream, CUgraphNode *, const CUgraphEdgeData *, size_t, unsigned);
CUresult cuEventElapsedTime_v2(float *, CUevent, CUevent);
CUresult cuMemAdvise_v2(CUdeviceptr, size_t, CUmem_advise, CUmemLocation);
CUresult cuMemPrefetchAsync_v2(CUdeviceptr, size_t, CUmemLocation, unsigned, CUstream);
CUresult cuCtxSynchronize_v2(CUcontext);
CUresult cuCtxGetDevice_v2(CUdevice *, CUcontext);
CUresult cuProfilerStart(void);
CUresult cuProfilerStop(void);
// NOLINTEND(readability-redundant-declaration)
