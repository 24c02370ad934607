/* Brings an executable graph up to date with a graph of the same shape. */
#pragma once

#include "program/standin/driver/graph.h"

/* Gives `to` the work of `from`, or changes nothing and says why in `info`. */
CUresult sb_cu_graph_update(SbCuGraph *to, const SbCuGraph *from, CUgraphExecUpdateResultInfo *info);
