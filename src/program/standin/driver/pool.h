/* Stream-ordered memory. No allocation reuses another's bytes, so a use after a free is always seen as one. */
#pragma once

#include "program/standin/driver/allocation.h"

/* Sets `dptr` to an address that each launch of a graph acquires anew. */
CUresult sb_cu_reserve_for_graph(CUDA_MEM_ALLOC_NODE_PARAMS *node);
