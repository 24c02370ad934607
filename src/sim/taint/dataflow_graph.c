#include "sim/taint/dataflow_graph.h"

enum { MOST_JOINS = 1 << 25 };

typedef struct {
    SbFlowNode a, b;
} Join;

struct SbDataflowGraph {
    SbRunState *state;
    SbFlowNode first_join;
    GArray *joins, *used;
};

SbDataflowGraph *sb_dataflow_graph_new(SbRunState *state, uint32_t element_count)
{
    SbDataflowGraph *graph = SB_NEW(state->pool, SbDataflowGraph, 1);
    *graph = (SbDataflowGraph){
        state, element_count + 1,
        sb_pool_own(state->pool, g_array_new(false, false, sizeof(Join)), (GDestroyNotify)g_array_unref),
        sb_pool_own(state->pool, g_array_new(false, true, sizeof(bool)), (GDestroyNotify)g_array_unref)};
    g_array_set_size(graph->used, graph->first_join);
    return graph;
}

SbFlowNode sb_dataflow_join(SbDataflowGraph *graph, SbFlowNode a, SbFlowNode b)
{
    if (!a || !b || a == b)
        return a ? a : b;
    if (graph->joins->len == MOST_JOINS) {
        sb_state_exhaust(graph->state, "memory");
        return a;
    }
    g_array_append_vals(graph->joins, &(Join){a, b}, 1);
    return graph->first_join + graph->joins->len - 1;
}

void sb_dataflow_use(SbDataflowGraph *graph, SbFlowNode node)
{
    if (node >= graph->used->len)
        g_array_set_size(graph->used, node + 1);
    g_array_index(graph->used, bool, node) = true;
}

/* A join comes after what it joins, so one pass from the end reaches everything. */
const bool *sb_dataflow_used(SbDataflowGraph *graph)
{
    bool *used = (bool *)graph->used->data;
    for (SbFlowNode node = graph->used->len; node-- > graph->first_join;)
        if (used[node]) {
            Join join = g_array_index(graph->joins, Join, node - graph->first_join);
            used[join.a] = used[join.b] = true;
        }
    return used;
}
