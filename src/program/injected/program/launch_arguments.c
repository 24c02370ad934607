#include "program/injected/program/launch_arguments.h"

#include "program/injected/program/graphs.h"

const SbTracedArguments *sb_launch_arguments(const SbTracedLaunch *launch)
{
    static SbTracedArguments arguments;
    arguments.pointers.count = arguments.digests.count = 0;
    if (launch->graph)
        sb_graph_arguments(launch->graph, &arguments);
    else
        sb_arguments_add(&arguments, launch->function, launch->values, launch->extra);
    return &arguments;
}
