/* The accesses that a later one could race with, by address. */
#pragma once

#include "order/span.h"

/* All zeros but for `stamp`, which starts at 1. */
typedef struct {
    SbOrderSpan *spans;
    uint64_t stamp;
    size_t survivors, added; /* accesses that the last sweep left, and that have been stored since */
} SbOrderHistory;

/* These do for one range what their namesakes in order.h do. */
void sb_history_touch(SbOrderHistory *history, SbOrderOp *op, SbTouch touch,
                      void (*on_conflict)(const SbOrderConflict *conflict, void *context), void *context);
void sb_history_forget(SbOrderHistory *history, uint64_t start, uint64_t end);
void sb_history_each_pending(SbOrderHistory *history, uint64_t start, uint64_t end,
                             void (*visit)(uint64_t start, uint64_t end, bool written, void *context), void *context);
/* Drops the accesses of retired operations, if the history has grown enough to pay for that. */
void sb_history_sweep(SbOrderHistory *history);
void sb_history_host_waited(SbOrderHistory *history);
