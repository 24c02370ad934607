/* Which values were computed from which, back to the elements of the inputs. */
#pragma once

#include "sim/device/state.h"

/* A value that comes from inputs. 0 stands for one that does not; the elements themselves come first, from 1. */
typedef uint32_t SbFlowNode;

typedef struct SbDataflowGraph SbDataflowGraph;

/* It lives in the run's pool, and exhausts the run if it outgrows its memory. */
SbDataflowGraph *sb_dataflow_graph_new(SbRunState *state, uint32_t element_count);
/* A value that is computed from both. */
SbFlowNode sb_dataflow_join(SbDataflowGraph *graph, SbFlowNode a, SbFlowNode b);
void sb_dataflow_use(SbDataflowGraph *graph, SbFlowNode node);
/* By node: whether it, or anything computed from it, was used. The graph owns the array. */
const bool *sb_dataflow_used(SbDataflowGraph *graph);
