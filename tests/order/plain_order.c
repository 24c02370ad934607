#include "plain_order.h"

static Nodes through(const PlainOrder *plain, int node)
{
    return plain->nodes[node].before | only(node);
}

static bool is_in(const PlainNode *node, PlainStream stream)
{
    return !node->by_host && node->stream.id == stream.id;
}

static bool synchronize_implicitly(PlainStream a, PlainStream b)
{
    return a.device == b.device && a.kind != b.kind && a.kind != SB_STREAM_NON_BLOCKING &&
           b.kind != SB_STREAM_NON_BLOCKING;
}

Nodes plain_act(PlainOrder *plain, PlainStream stream, Nodes awaited)
{
    PlainNode node = {.stream = stream, .waited = plain->host | awaited};
    for (int i = 0; i < plain->node_count; i++) {
        if (is_in(&plain->nodes[i], stream))
            node.before |= through(plain, i);
        else if (!plain->nodes[i].by_host && synchronize_implicitly(stream, plain->nodes[i].stream))
            node.waited |= through(plain, i);
    }
    node.before_early = node.before |= node.waited;
    plain->nodes[plain->node_count] = node;
    return through(plain, plain->node_count++);
}

int plain_last_op(const PlainOrder *plain, PlainStream stream)
{
    int last = plain->node_count - 1;
    while (last >= 0 && !(plain->nodes[last].is_op && is_in(&plain->nodes[last], stream)))
        last--;
    return last;
}

int plain_enqueue(PlainOrder *plain, PlainStream stream, bool is_launch, bool overlaps)
{
    int last = plain_last_op(plain, stream), index = plain->node_count;
    plain_act(plain, stream, 0);
    PlainNode *node = &plain->nodes[index];
    node->is_op = true;
    node->is_launch = is_launch;
    if (!overlaps || last < 0 || !plain->nodes[last].is_launch)
        return index;
    node->before_early = plain->nodes[last].triggers_late ? plain->nodes[last].before : plain->nodes[last].before_early;
    for (int i = last + 1; i <= index; i++)
        if (is_in(&plain->nodes[i], stream))
            node->before_early |= plain->nodes[i].waited;
    return index;
}

int plain_host_op(PlainOrder *plain)
{
    plain->nodes[plain->node_count] =
        (PlainNode){.by_host = true, .is_op = true, .before = plain->host, .before_early = plain->host};
    plain->host |= only(plain->node_count);
    return plain->node_count++;
}

Nodes plain_device(const PlainOrder *plain, unsigned device)
{
    Nodes nodes = plain->host;
    for (int i = 0; i < plain->node_count; i++)
        if (!plain->nodes[i].by_host && plain->nodes[i].stream.device == device)
            nodes |= through(plain, i);
    return nodes;
}

bool plain_races(const PlainOrder *plain, const PlainTouch *first, const PlainTouch *second, uint64_t byte)
{
    const PlainNode *node = &plain->nodes[second->node];
    return first->remembered[byte] && second->remembered[byte] && first->node != second->node &&
           (first->touch.writes || second->touch.writes) && !(first->touch.atomic && second->touch.atomic) &&
           !has(second->touch.early ? node->before_early : node->before, first->node);
}

int plain_pending(const PlainOrder *plain, uint64_t byte)
{
    int pending = 0;
    for (const PlainTouch *touch = plain->touches; touch < plain->touches + plain->touch_count; touch++)
        if (touch->remembered[byte] && !has(plain->host, touch->node) && pending < 2)
            pending = touch->touch.writes ? 2 : 1;
    return pending;
}
