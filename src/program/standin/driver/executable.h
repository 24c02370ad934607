/* An executable graph: a copy of the graph, split into chains. Each chain has a stream, and each edge between two
 * chains has an event, so that the device sees exactly the order of the edges. */
#pragma once

#include "program/standin/driver/graph.h"

/* The executable's copy of a node. */
CUresult sb_cu_executable_node(CUgraphExec handle, CUgraphNode original, SbCuNode **node);
