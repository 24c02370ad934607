/* An operation, and what the host knows of them all. Streams make operations, and the history remembers them. */
#pragma once

#include "order/clock.h"
#include "order/order.h"

typedef struct {
    SbChains chains;
    SbOrderClock *host; /* what the host has waited for, and its own accesses */
    /* The operations that may still be given touches, in the order in which they were made. */
    SbOrderOp *oldest_open, *newest_open;
    void (*release_tag)(void *tag);
} SbOrderOps;

struct SbOrderOp {
    SbOrder *order;
    SbOrderOps *ops;
    SbEpoch epoch;
    size_t references;
    void *tag;
    bool by_host, open;

    /* Until the caller releases it. */
    SbOrderClock *before, *before_early, *host_at_start;
    SbOrderStream *stream; /* while it is the last operation there */
    SbOrderOp *older, *newer;
};

/* It is open, has one reference, and lies at the end of `chain`. */
SbOrderOp *sb_order_op_new(SbOrder *order, SbOrderOps *ops, uint32_t chain, void *tag);
/* It will be given no more touches. */
void sb_order_op_close(SbOrderOp *op);
void sb_order_op_unref(SbOrderOp *op);
bool sb_order_op_pending(const SbOrderOp *op);
/* Whether every touch that is still to come follows it. */
bool sb_order_op_retired(const SbOrderOp *op);
