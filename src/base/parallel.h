/* Spreads independent tasks over the host's cores. */
#pragma once

#include <stddef.h>

/* SAMEBITS_THREADS, or the cores that this process may use. */
size_t sb_thread_count(void);

/* Calls `task(context, i)` for every i below `count`, in no fixed order, and returns when all have returned.
 * Calls that are nested or made at the same time share the cores, so no task may wait for another. */
void sb_parallel_for(size_t count, void (*task)(void *context, size_t index), void *context);
