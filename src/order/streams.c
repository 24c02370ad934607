/* Streams, events and the host: how the calls of order.h move their clocks. */
#include "order/order.h"

#include <stdlib.h>

#include "order/history.h"

typedef struct Device {
    unsigned number;
    SbOrderStream *streams;
    SbOrderClock *legacy;             /* after the last action in the legacy stream */
    SbOrderClock *destroyed_blocking; /* after those in the destroyed streams that the legacy stream waits for */
    SbOrderClock *destroyed;          /* after those in all destroyed streams */
    struct Device *next;
} Device;

struct SbOrder {
    SbOrderOps ops;
    uint32_t host_chain;
    Device *devices;
    SbOrderHistory *history; /* a pointer, since looking at it also tidies it */
};

struct SbOrderStream {
    SbOrder *order;
    Device *device;
    SbStreamKind kind;
    SbOrderStream *previous, *next;
    bool has_chain;
    uint32_t chain;
    SbOrderClock *clock; /* what its next operation follows */
    SbOrderClock *early; /* what a dependent launch's early touches would follow */
    bool after_launch;
    bool acted; /* since the legacy stream last did */
    SbOrderOp *last;
};

struct SbOrderPoint {
    SbOrderClock *clock;
};

SbOrder *sb_order_new(void (*release_tag)(void *tag))
{
    SbOrder *order = sb_order_resize(NULL, sizeof *order);
    *order = (SbOrder){.ops.release_tag = release_tag, .history = sb_order_resize(NULL, sizeof *order->history)};
    *order->history = (SbOrderHistory){.stamp = 1};
    order->host_chain = sb_chain_acquire(&order->ops.chains, NULL);
    return order;
}

void sb_order_free(SbOrder *order)
{
    if (!order)
        return;
    sb_span_free(order->history->spans);
    while (order->devices) {
        Device *device = order->devices;
        order->devices = device->next;
        sb_order_clock_set(&device->legacy, NULL);
        sb_order_clock_set(&device->destroyed_blocking, NULL);
        sb_order_clock_set(&device->destroyed, NULL);
        free(device);
    }
    sb_order_clock_set(&order->ops.host, NULL);
    free(order->ops.chains.items);
    free(order->history);
    free(order);
}

static Device *device_numbered(SbOrder *order, unsigned number)
{
    for (Device *device = order->devices; device; device = device->next)
        if (device->number == number)
            return device;
    Device *device = sb_order_resize(NULL, sizeof *device);
    *device = (Device){.number = number, .next = order->devices};
    order->devices = device;
    return device;
}

SbOrderStream *sb_order_stream_new(SbOrder *order, unsigned device, SbStreamKind kind)
{
    SbOrderStream *stream = sb_order_resize(NULL, sizeof *stream);
    Device *owner = device_numbered(order, device);
    *stream = (SbOrderStream){.order = order, .device = owner, .kind = kind, .next = owner->streams};
    if (stream->next)
        stream->next->previous = stream;
    owner->streams = stream;
    return stream;
}

static void set_last(SbOrderStream *stream, SbOrderOp *op)
{
    if (stream->last)
        stream->last->stream = NULL;
    stream->last = op;
    if (op)
        op->stream = stream;
}

void sb_order_stream_free(SbOrderStream *stream)
{
    if (!stream)
        return;
    SbChains *chains = &stream->order->ops.chains;
    Device *device = stream->device;
    sb_order_clock_join(chains, &device->destroyed, stream->clock);
    if (stream->kind != SB_STREAM_NON_BLOCKING)
        sb_order_clock_join(chains, &device->destroyed_blocking, stream->clock);
    *(stream->previous ? &stream->previous->next : &device->streams) = stream->next;
    if (stream->next)
        stream->next->previous = stream->previous;
    if (stream->has_chain)
        sb_chain_abandon(chains, stream->chain);
    set_last(stream, NULL);
    sb_order_clock_set(&stream->clock, NULL);
    sb_order_clock_set(&stream->early, NULL);
    free(stream);
}

static void follow(SbOrderStream *stream, SbOrderClock *clock)
{
    sb_order_clock_join(&stream->order->ops.chains, &stream->clock, clock);
    if (stream->after_launch)
        sb_order_clock_join(&stream->order->ops.chains, &stream->early, clock);
}

/* CUDA Runtime API, "Stream synchronization behavior": an action in the legacy stream first waits for all blocking
 * streams, and all blocking streams then wait for it. */
static void begin_action(SbOrderStream *stream)
{
    Device *device = stream->device;
    follow(stream, stream->order->ops.host);
    if (stream->kind == SB_STREAM_BLOCKING) {
        follow(stream, device->legacy);
        stream->acted = true;
    } else if (stream->kind == SB_STREAM_LEGACY) {
        for (SbOrderStream *other = device->streams; other; other = other->next) {
            if (other->acted)
                follow(stream, other->clock);
            other->acted = false;
        }
        follow(stream, device->destroyed_blocking);
        sb_order_clock_set(&device->destroyed_blocking, NULL);
    }
}

static void end_action(SbOrderStream *stream)
{
    if (stream->kind == SB_STREAM_LEGACY)
        sb_order_clock_set(&stream->device->legacy, stream->clock);
}

static SbOrderPoint *point_new(SbOrderClock *clock)
{
    SbOrderPoint *point = sb_order_resize(NULL, sizeof *point);
    point->clock = sb_order_clock_ref(clock);
    return point;
}

SbOrderPoint *sb_order_record(SbOrderStream *stream)
{
    begin_action(stream);
    end_action(stream);
    return point_new(stream->clock);
}

SbOrderPoint *sb_order_record_device(SbOrder *order, unsigned device)
{
    const Device *recorded = device_numbered(order, device);
    SbOrderPoint *point = point_new(order->ops.host);
    sb_order_clock_join(&order->ops.chains, &point->clock, recorded->destroyed);
    for (SbOrderStream *stream = recorded->streams; stream; stream = stream->next)
        sb_order_clock_join(&order->ops.chains, &point->clock, stream->clock);
    return point;
}

SbOrderPoint *sb_order_point_copy(const SbOrderPoint *point)
{
    return point_new(point->clock);
}

void sb_order_point_free(SbOrderPoint *point)
{
    if (point)
        sb_order_clock_set(&point->clock, NULL);
    free(point);
}

bool sb_order_point_covers(const SbOrderPoint *point, const SbOrderOp *op)
{
    return sb_order_clock_covers(point->clock, op->epoch);
}

void sb_order_stream_wait(SbOrderStream *stream, const SbOrderPoint *point)
{
    begin_action(stream);
    follow(stream, point->clock);
    end_action(stream);
}

void sb_order_host_wait(SbOrder *order, const SbOrderPoint *point)
{
    SbOrderOps *ops = &order->ops;
    const SbOrderClock *known = ops->host;
    sb_order_clock_join(&ops->chains, &ops->host, point->clock);
    if (ops->host == known)
        return;
    while (ops->oldest_open && !ops->oldest_open->by_host && !sb_order_op_pending(ops->oldest_open))
        sb_order_op_close(ops->oldest_open);
    sb_history_host_waited(order->history);
}

SbOrderOp *sb_order_enqueue(SbOrderStream *stream, bool is_launch, bool overlaps, void *tag)
{
    SbOrderOps *ops = &stream->order->ops;
    begin_action(stream);
    if (!stream->has_chain)
        stream->chain = sb_chain_acquire(&ops->chains, stream->clock);
    stream->has_chain = true;

    SbOrderOp *op = sb_order_op_new(stream->order, ops, stream->chain, tag);
    op->before = sb_order_clock_ref(stream->clock);
    op->before_early = sb_order_clock_ref(overlaps && stream->after_launch ? stream->early : stream->clock);
    sb_order_clock_set(&stream->early, is_launch ? op->before_early : NULL);
    sb_order_clock_advance(&ops->chains, &stream->clock, op->epoch);
    stream->after_launch = is_launch;
    set_last(stream, op);
    end_action(stream);
    return op;
}

SbOrderOp *sb_order_host_op(SbOrder *order, void *tag)
{
    SbOrderOps *ops = &order->ops;
    SbOrderOp *op = sb_order_op_new(order, ops, order->host_chain, tag);
    op->by_host = true;
    op->before = sb_order_clock_ref(ops->host);
    op->before_early = sb_order_clock_ref(ops->host);
    sb_order_clock_advance(&ops->chains, &ops->host, op->epoch);
    return op;
}

void sb_order_op_release(SbOrderOp *op)
{
    if (!op)
        return;
    if (op->stream)
        set_last(op->stream, NULL);
    sb_order_op_close(op);
    sb_order_clock_set(&op->before, NULL);
    sb_order_clock_set(&op->before_early, NULL);
    sb_order_op_unref(op);
}

void sb_order_triggers_late(SbOrderOp *op)
{
    if (op->stream)
        sb_order_clock_join(&op->ops->chains, &op->stream->early, op->before);
}

bool sb_order_host_knows(const SbOrder *order, const SbOrderOp *op)
{
    return sb_order_clock_covers(order->ops.host, op->epoch);
}

void sb_order_touch(SbOrderOp *op, const SbTouch *touches, size_t count,
                    void (*on_conflict)(const SbOrderConflict *conflict, void *context), void *context)
{
    sb_history_sweep(op->order->history);
    for (size_t i = 0; i < count; i++)
        sb_history_touch(op->order->history, op, touches[i], on_conflict, context);
}

void sb_order_forget(SbOrder *order, uint64_t start, uint64_t end)
{
    sb_history_forget(order->history, start, end);
}

void sb_order_each_pending(const SbOrder *order, uint64_t start, uint64_t end,
                           void (*visit)(uint64_t start, uint64_t end, bool written, void *context), void *context)
{
    sb_history_each_pending(order->history, start, end, visit, context);
}
