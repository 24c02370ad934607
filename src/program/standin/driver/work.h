/* One thing for a stream to do, at once or as a graph's node. */
#pragma once

#include "program/standin/driver/batch.h"
#include "program/standin/driver/copy.h"
#include "program/standin/driver/host_call.h"
#include "program/standin/driver/launch.h"

typedef struct SbCuGraph SbCuGraph;

/* A graph's node owns what this points to; anyone else borrows it. */
typedef struct {
    CUgraphNodeType type;
    SbHandle stack;
    union {
        SbCuLaunch launch;
        CUDA_MEMCPY3D copy;
        CUDA_MEMSET_NODE_PARAMS fill;
        SbCuHostCall host;
        SbCuGraph *child;
        CUevent event;
        CUDA_MEM_ALLOC_NODE_PARAMS memory; /* a free has only `dptr` */
        CUDA_BATCH_MEM_OP_NODE_PARAMS batch;
    };
} SbCuWork;

/* For all but a child graph. */
CUresult sb_cu_work_run(const SbCuWork *work, SbCuPlace place);
