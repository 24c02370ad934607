#include "program/injected/replay/nodes.h"

#include "program/injected/program/graphs.h"
#include "program/injected/program/launch_arguments.h"
#include "program/injected/replay/outputs.h"

static CUresult run_node(const SbTracedLaunch *launch)
{
    return sb_graph_node_run(launch->params, launch->stream);
}

static SbRunsOutcome run_once(const SbTracedLaunch *launch, CUresult *fault)
{
    if (run_node(launch) != CUDA_SUCCESS)
        return SB_RUNS_FAILED;
    SbIdleWait wait = sb_context_wait_idle(launch->context, fault);
    return wait == SB_IDLE ? SB_RUNS_DONE : wait == SB_FAULTED ? SB_RUNS_FAULTED : SB_RUNS_OVERDUE;
}

static SbRunsOutcome replay_kernel(SbTracedLaunch *launch, const SbGraphNode *node, bool *varied)
{
    SbRuns runs = {0};
    launch->kernel = sb_kernel_named(node->function.name, node->function.code, node->function.code_hash);
    launch->shape = node->shape;
    launch->number = launch->kernel->frame->launches++;
    launch->kernel->frame->in_regions += launch->marking == SB_MARKED_INSIDE;
    SbRunsOutcome outcome =
        sb_memory_map_make(&runs.map, launch->context, &node->arguments) ? sb_runs_snapshot(&runs) : SB_RUNS_FAILED;
    if (outcome == SB_RUNS_DONE)
        outcome = run_once(launch, &runs.fault);
    if (outcome == SB_RUNS_DONE)
        outcome = sb_runs_repeat(&runs, launch, sb_settings.runs);
    if (outcome == SB_RUNS_DONE)
        sb_outputs_log(&runs, launch, false);
    else if (outcome == SB_RUNS_FAULTED)
        sb_fault_log(&runs, launch, runs.fault);
    *varied |= sb_runs_varied(&runs);
    sb_runs_clear(&runs);
    return outcome;
}

bool sb_nodes_replay(SbRuns *runs, const SbTracedLaunch *graph, bool *explained)
{
    bool overlaps;
    const SbGraphSteps *steps = sb_graph_steps(graph->graph, &overlaps);
    *explained = false;
    if (!steps || runs->partial)
        return true;
    if (!sb_runs_restore(runs, runs->before))
        return false;
    SbAside aside = sb_snapshot_set_aside(runs);
    SbRunsOutcome outcome = SB_RUNS_DONE;
    bool varied = false;
    for (size_t i = 0; i < steps->count && outcome == SB_RUNS_DONE; i++) {
        const SbGraphNode *node = steps->items[i];
        SbTracedLaunch launch = *graph;
        launch.repeat = run_node;
        launch.params = node;
        outcome =
            node->type == CU_GRAPH_NODE_TYPE_KERNEL ? replay_kernel(&launch, node, &varied) : run_once(&launch, NULL);
    }
    *explained = outcome == SB_RUNS_DONE && varied && !overlaps;
    bool has_failed = outcome == SB_RUNS_OVERDUE || outcome == SB_RUNS_FAULTED;
    return sb_snapshot_take_back(runs, aside, sb_launch_arguments(graph), has_failed) &&
           sb_runs_restore(runs, runs->after);
}
