/* Memory that both the program and the device access. While an operation that touched it has not been waited for, its
 * pages are protected, and the program's own accesses are reported to the device. Functions return a CUresult. */
#pragma once

#include <stddef.h>

#include "model/device_protocol.h"

/* `kind` is SB_MEMORY_PINNED or SB_MEMORY_MANAGED. The device knows the allocation by the time this returns. */
int sb_host_memory_allocate(SbMemoryKind kind, size_t size, void **pointer);
/* Shares memory that the program has already, in place and with its contents. Its pages may hold other data, and other
 * registered ranges. */
int sb_host_memory_register(void *pointer, size_t size);
/* Undoes either, and tells the device. */
int sb_host_memory_release(void *pointer);

/* The calling thread's accesses are those of that host call; 0 for the host's own. */
void sb_host_memory_enter_call(SbHandle call);
