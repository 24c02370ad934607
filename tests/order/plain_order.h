/* The order in its plainest form: a graph with a node for each action, and every touch kept for each byte. */
#pragma once

#include <assert.h>

#include "order/order.h"

enum { MOST_NODES = 128, BYTE_COUNT = 48, MOST_TOUCHES = 1024 };

/* A bit for each node. */
__extension__ typedef unsigned __int128 Nodes;

typedef struct {
    unsigned id, device;
    SbStreamKind kind;
} PlainStream;

typedef struct {
    bool by_host, is_op, is_launch, triggers_late;
    PlainStream stream;
    Nodes waited; /* what it follows for another reason than its place in its stream */
    Nodes before, before_early;
} PlainNode;

typedef struct {
    int node;
    SbTouch touch;
    bool remembered[BYTE_COUNT];
} PlainTouch;

typedef struct {
    PlainNode nodes[MOST_NODES];
    int node_count;
    Nodes host;
    PlainTouch touches[MOST_TOUCHES];
    int touch_count;
} PlainOrder;

static inline Nodes only(int node)
{
    assert(node >= 0 && node < MOST_NODES);
    return (Nodes)1 << node;
}

static inline bool has(Nodes nodes, int node)
{
    return (nodes & only(node)) != 0;
}

/* A record, or a wait for `awaited`. Returns what an event would hold after it. */
Nodes plain_act(PlainOrder *plain, PlainStream stream, Nodes awaited);
int plain_enqueue(PlainOrder *plain, PlainStream stream, bool is_launch, bool overlaps);
int plain_host_op(PlainOrder *plain);
/* -1 if there is none. */
int plain_last_op(const PlainOrder *plain, PlainStream stream);
Nodes plain_device(const PlainOrder *plain, unsigned device);
bool plain_races(const PlainOrder *plain, const PlainTouch *first, const PlainTouch *second, uint64_t byte);
/* 0 if the byte is not pending, 1 if it is only read, and 2 if it is written. */
int plain_pending(const PlainOrder *plain, uint64_t byte);
