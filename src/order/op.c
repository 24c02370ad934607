#include "order/op.h"

#include <stdlib.h>

SbOrderOp *sb_order_op_new(SbOrder *order, SbOrderOps *ops, uint32_t chain, void *tag)
{
    SbOrderOp *op = sb_order_resize(NULL, sizeof *op);
    *op = (SbOrderOp){
        .order = order,
        .ops = ops,
        .epoch = sb_chain_extend(&ops->chains, chain),
        .references = 1,
        .tag = tag,
        .open = true,
        .host_at_start = sb_order_clock_ref(ops->host),
        .older = ops->newest_open,
    };
    *(op->older ? &op->older->newer : &ops->oldest_open) = op;
    ops->newest_open = op;
    return op;
}

void sb_order_op_close(SbOrderOp *op)
{
    if (!op->open)
        return;
    *(op->older ? &op->older->newer : &op->ops->oldest_open) = op->newer;
    *(op->newer ? &op->newer->older : &op->ops->newest_open) = op->older;
    op->open = false;
    sb_order_clock_set(&op->host_at_start, NULL);
}

void sb_order_op_unref(SbOrderOp *op)
{
    if (--op->references)
        return;
    sb_chain_drop(&op->ops->chains, op->epoch);
    if (op->ops->release_tag)
        op->ops->release_tag(op->tag);
    free(op);
}

bool sb_order_op_pending(const SbOrderOp *op)
{
    return !sb_order_clock_covers(op->ops->host, op->epoch);
}

bool sb_order_op_retired(const SbOrderOp *op)
{
    const SbOrderOps *ops = op->ops;
    return sb_order_clock_covers(ops->oldest_open ? ops->oldest_open->host_at_start : ops->host, op->epoch);
}

void *sb_order_op_tag(const SbOrderOp *op)
{
    return op->tag;
}

bool sb_order_precedes(const SbOrderOp *first, const SbOrderOp *second)
{
    return sb_order_clock_covers(second->before, first->epoch);
}
