/* A stream's waits for values in memory, and its writes of them. */
#pragma once

#include "program/standin/driver/allocation.h"

CUresult sb_cu_batch_check(const CUDA_BATCH_MEM_OP_NODE_PARAMS *batch);
CUresult sb_cu_batch_run(const CUDA_BATCH_MEM_OP_NODE_PARAMS *batch, SbCuPlace place);
