/* Copies and fills. Every form of copy is a CUDA_MEMCPY3D here. */
#pragma once

#include "program/standin/driver/allocation.h"

/* When a copy or a fill waits for its stream depends on the memory, and on the call. */
typedef enum {
    SB_CU_SYNCHRONOUS, /* a call without Async in its name */
    SB_CU_ASYNCHRONOUS,
    SB_CU_NEVER_WAITS, /* a graph's node, or part of a batch */
} SbCuCallForm;

CUresult sb_cu_copy_check(const CUDA_MEMCPY3D *copy);
CUresult sb_cu_copy_run(const CUDA_MEMCPY3D *copy, SbCuCallForm form, SbCuPlace place);

CUresult sb_cu_fill_check(const CUDA_MEMSET_NODE_PARAMS *fill);
CUresult sb_cu_fill_run(const CUDA_MEMSET_NODE_PARAMS *fill, SbCuCallForm form, SbCuPlace place);
