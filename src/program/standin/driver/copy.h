/* Copies and fills. Every form of copy is a CUDA_MEMCPY3D here. */
#pragma once

#include "program/standin/driver/allocation.h"

CUresult sb_cu_copy_check(const CUDA_MEMCPY3D *copy);
/* These wait for the stream as CUDA promises: `is_async` is false for the calls without Async in their names. A graph's
 * node orders nothing before the host. */
CUresult sb_cu_copy_run(const CUDA_MEMCPY3D *copy, bool is_async, SbCuPlace place);

CUresult sb_cu_fill_check(const CUDA_MEMSET_NODE_PARAMS *fill);
CUresult sb_cu_fill_run(const CUDA_MEMSET_NODE_PARAMS *fill, bool is_async, SbCuPlace place);
