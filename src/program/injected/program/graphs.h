/* The program's graphs, which are replayed and recorded as a whole, and the captures that make them. */
#pragma once

#include "program/injected/program/launch.h"

typedef struct SbGraph SbGraph;

extern const SbHook sb_graph_hooks[];

/* Sets what `launch` says of the graph. False if it holds no kernel, or was not seen being made. */
bool sb_graph_describe(CUgraphExec executable, SbTracedLaunch *launch);
/* Adds the pointers of all its kernels, and one digest for each. */
void sb_graph_arguments(const SbGraph *graph, SbTracedArguments *arguments);
