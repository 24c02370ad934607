#include "program/monitor/calls/graphs.h"

#include <stdlib.h>

#include "program/injected/gate.h"
#include "program/injected/program/allocations.h"
#include "program/injected/program/graphs.h"
#include "program/injected/program/marking.h"
#include "program/injected/replay/safety.h"
#include "program/monitor/calls/copies.h"
#include "program/monitor/calls/launches.h"
#include "program/monitor/calls/node_stacks.h"
#include "program/monitor/calls/streams.h"
#include "program/monitor/checks/undefined.h"
#include "program/monitor/code/patching.h"

/* The streams and events that stand for an executable graph, from one launch to the next. */
typedef struct {
    SB_LIST(SbHandle) streams, events;
    SbHandle ended;
} Plumbing;

typedef struct {
    SbContext *context;
    CUstream stream;
    SbHandle stack;
    Plumbing *plumbing;
    size_t streams_used, events_used;
    bool has_failed;
} Rehearsal;

static SbMap plumbings;

static SbHandle take_stream(Rehearsal *rehearsal)
{
    if (rehearsal->streams_used == rehearsal->plumbing->streams.count)
        *SB_PUSH(&rehearsal->plumbing->streams) = sb_new_graph_stream(rehearsal->context);
    return rehearsal->plumbing->streams.items[rehearsal->streams_used++];
}

static void ask_of_event(SbDeviceAsk ask, SbHandle event, SbHandle stream)
{
    sb_tell((SbDeviceRequest){ask, event, .stream = stream}, NULL, 0);
}

static SbHandle record_in(Rehearsal *rehearsal, SbHandle stream)
{
    if (rehearsal->events_used == rehearsal->plumbing->events.count)
        *SB_PUSH(&rehearsal->plumbing->events) = sb_new_handle();
    SbHandle event = rehearsal->plumbing->events.items[rehearsal->events_used++];
    ask_of_event(SB_ASK_RECORD_EVENT, event, stream);
    return event;
}

static CUresult run_node(const SbTracedLaunch *launch)
{
    return sb_graph_node_run(launch->params, launch->stream);
}

static SbTracedLaunch launch_of(SbContext *context, const SbGraphNode *node)
{
    const SbFunction *function = sb_function_find(context, node->code);
    return (SbTracedLaunch){context,
                            .marking = sb_marking(),
                            .shape = node->shape,
                            .hazards = node->function.hazards,
                            .unsafe = node->function.unsafe,
                            .repeat = run_node,
                            .params = node,
                            .function = function,
                            .values = node->values.items,
                            .attributes = node->attributes,
                            .attribute_count = node->attribute_count};
}

static bool copies_to_device(const SbGraphNode *node)
{
    return !node->unsafe;
}

static void rehearse_nodes(Rehearsal *rehearsal, const SbGraphNodes *nodes, SbHandle stream);

static void rehearse_node(Rehearsal *rehearsal, const SbGraphNode *node, SbHandle stream, bool is_dependent)
{
    SbDeviceRequest place = {.stream = stream, .stack = sb_node_stack(node->handle), .graph_stack = rehearsal->stack};
    if (node->type == CU_GRAPH_NODE_TYPE_KERNEL) {
        SbGraphNode alone = *node;
        if (is_dependent)
            alone.attributes[alone.attribute_count++] =
                (CUlaunchAttribute){CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                    .value.programmaticStreamSerializationAllowed = true};
        SbTracedLaunch launch = launch_of(rehearsal->context, &alone);
        launch.stream = rehearsal->stream;
        launch.kernel = sb_kernel_named(node->function.name, node->function.code, node->function.code_hash);
        launch.number = launch.kernel->frame->launches++;
        rehearsal->has_failed |= !sb_monitor_node(&launch, place);
    } else if (node->type == CU_GRAPH_NODE_TYPE_GRAPH) {
        rehearse_nodes(rehearsal, &node->child, stream);
    } else if (node->event) {
        ask_of_event(node->type == CU_GRAPH_NODE_TYPE_WAIT_EVENT ? SB_ASK_STREAM_WAIT : SB_ASK_RECORD_EVENT,
                     sb_event_id(node->event), stream);
    } else if (node->type == CU_GRAPH_NODE_TYPE_MEMCPY) {
        sb_tell_copy(&node->copy, place);
    } else if (node->type == CU_GRAPH_NODE_TYPE_MEMSET) {
        sb_tell_fill(&node->fill, place);
    }
    if (node->type != CU_GRAPH_NODE_TYPE_KERNEL && copies_to_device(node))
        rehearsal->has_failed |= !SB_TRY(cuStreamSynchronize, rehearsal->stream) ||
                                 sb_graph_node_run(node, rehearsal->stream) != CUDA_SUCCESS ||
                                 !SB_TRY(cuStreamSynchronize, rehearsal->stream);
}

typedef struct {
    SbHandle stream, event; /* the event follows the node */
    bool is_continued;      /* by a later node in its stream */
} Told;

/* A node goes on in the stream of one that it depends on, if that is free. The nodes start after what `stream` has, and
 * `stream` goes on after them all. */
static void rehearse_nodes(Rehearsal *rehearsal, const SbGraphNodes *nodes, SbHandle stream)
{
    size_t *order = sb_graph_nodes_in_order(nodes);
    Told *told = sb_zeroed(nodes->nodes.count, sizeof *told);
    SbHandle started = record_in(rehearsal, stream);
    for (size_t i = 0; i < nodes->nodes.count && !rehearsal->has_failed; i++) {
        const SbGraphNode *node = &nodes->nodes.items[order[i]];
        const SbGraphEdge *continued = NULL;
        SB_EACH (edge, &node->dependencies)
            continued = continued || told[edge->from].is_continued ? continued : edge;
        SbHandle own = continued ? told[continued->from].stream : take_stream(rehearsal);
        if (continued)
            told[continued->from].is_continued = true;
        else
            ask_of_event(SB_ASK_STREAM_WAIT, started, own);
        SB_EACH (edge, &node->dependencies)
            if (edge != continued)
                ask_of_event(SB_ASK_STREAM_WAIT, told[edge->from].event, own);
        if (!node->is_disabled)
            rehearse_node(rehearsal, node, own, continued && continued->is_programmatic);
        told[order[i]] = (Told){own, .event = record_in(rehearsal, own)};
    }
    for (size_t i = 0; i < nodes->nodes.count; i++)
        if (told[i].event && !told[i].is_continued)
            ask_of_event(SB_ASK_STREAM_WAIT, told[i].event, stream);
    free(order);
    free(told);
}

static const char *why_not_rehearsed(SbContext *context, const SbGraphNodes *nodes)
{
    static const char OPAQUE[] = "its graph has a node that allocates, calls the host, waits or branches";
    const char *reason = nodes->is_ranked ? NULL : "its graph's edges could not be read";
    SB_EACH (node, &nodes->nodes) {
        if (reason)
            break;
        if (node->is_opaque || (node->unsafe && node->type != CU_GRAPH_NODE_TYPE_MEMCPY))
            return OPAQUE;
        if (node->type == CU_GRAPH_NODE_TYPE_GRAPH)
            reason = why_not_rehearsed(context, &node->child);
        if (node->type != CU_GRAPH_NODE_TYPE_KERNEL)
            continue;
        SbTracedLaunch launch = launch_of(context, node);
        bool is_unsafe = !launch.function || launch.unsafe || context->uses_heap || launch.hazards & SB_HAZARD_HEAP ||
                         sb_unsafe_now(&launch, &node->arguments);
        reason = is_unsafe ? "its graph has a kernel whose effects could not be undone" : NULL;
    }
    return reason;
}

/* As one operation, which waits for all that its nodes do and comes before all that they record. */
static void pass_nodes(SbContext *context, const SbGraphNodes *nodes, SbHandle stream, CUgraphNodeType events,
                       const char *reason)
{
    SB_EACH (node, &nodes->nodes) {
        pass_nodes(context, &node->child, stream, events, reason);
        if (node->type == events)
            ask_of_event(events == CU_GRAPH_NODE_TYPE_WAIT_EVENT ? SB_ASK_STREAM_WAIT : SB_ASK_RECORD_EVENT,
                         sb_event_id(node->event), stream);
        bool counts =
            node->type == CU_GRAPH_NODE_TYPE_KERNEL && !node->is_disabled && events == CU_GRAPH_NODE_TYPE_WAIT_EVENT;
        const SbFunction *function = counts ? sb_function_find(context, node->code) : NULL;
        if (function)
            sb_pass_launch(sb_monitored_kernel(context, function), reason);
    }
}

/* Returns why it could not be done, or NULL. */
static const char *rehearse(Rehearsal *rehearsal, const SbGraphNodes *nodes, SbHandle stream)
{
    SbContext *context = rehearsal->context;
    SbIdleWait wait = sb_gate_own() ? sb_context_wait_idle(context, NULL) : SB_STILL_BUSY;
    if (wait != SB_IDLE)
        return sb_idle_wait_reason(wait);
    SbRuns runs = {0};
    const SbTracedArguments none = {0};
    SbRunsOutcome outcome = sb_memory_map_make(&runs.map, context, &none) ? sb_runs_snapshot(&runs) : SB_RUNS_FAILED;
    if (outcome != SB_RUNS_DONE || runs.partial) {
        sb_runs_clear(&runs);
        return sb_runs_refusal(outcome == SB_RUNS_DONE ? SB_RUNS_NO_ROOM : outcome);
    }
    SbAside aside = sb_snapshot_set_aside(&runs);
    rehearse_nodes(rehearsal, nodes, stream);
    if (sb_snapshot_take_back(&runs, aside, &none, rehearsal->has_failed))
        sb_runs_restore(&runs, runs.before);
    sb_runs_clear(&runs);
    return NULL;
}

static void launching(const SbCall *call)
{
    const cuGraphLaunch_ptsz_params *p = call->params;
    Rehearsal rehearsal = {sb_context_current(), .stream = sb_call_stream(call, p->hStream)};
    SbHandle stream = sb_stream_id(rehearsal.context, rehearsal.stream);
    if (!stream)
        return;
    bool is_exact;
    const SbGraphNodes *nodes = sb_graph_nodes_of(p->hGraphExec, &is_exact);
    Plumbing *plumbing = rehearsal.plumbing = sb_map_get(&plumbings, &nodes, sizeof nodes, sizeof *plumbing);
    SbSample sample = sb_sample_graph(nodes, stream, nodes->nodes.count);
    rehearsal.stack = sample.stack;
    /* One launch of an executable graph follows the last, whatever their streams. */
    plumbing->ended = plumbing->ended ? plumbing->ended : sb_new_handle();
    ask_of_event(SB_ASK_STREAM_WAIT, plumbing->ended, stream);
    const char *reason = !sample.is_taken ? NULL
                         : is_exact       ? why_not_rehearsed(rehearsal.context, nodes)
                                          : "a change to its graph could not be followed";
    if (!sample.is_taken || reason || (reason = rehearse(&rehearsal, nodes, stream))) {
        pass_nodes(rehearsal.context, nodes, stream, CU_GRAPH_NODE_TYPE_WAIT_EVENT, reason);
        sb_tell_unchecked(stream);
        pass_nodes(rehearsal.context, nodes, stream, CU_GRAPH_NODE_TYPE_EVENT_RECORD, reason);
    }
    ask_of_event(SB_ASK_RECORD_EVENT, plumbing->ended, stream);
    sb_unpatch_all();
}

static void building(const SbCall *call)
{
    (void)call;
    sb_unpatch_all();
}

const SbHook sb_graph_launch_hooks[] = {
    {"cuGraphLaunch", launching, NULL, SB_HOOK_PLAIN},
    {"cuStreamBeginCapture*", building, NULL, SB_HOOK_PLAIN},
    {"cuGraphAdd*", building, NULL, SB_HOOK_PLAIN},
    {"cuGraphInstantiate*", building, NULL, SB_HOOK_PLAIN},
    {"cuGraphExec*", building, NULL, SB_HOOK_PLAIN},
    {"cuGraphUpload", building, NULL, SB_HOOK_PLAIN},
    {0},
};
