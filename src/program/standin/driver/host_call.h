/* The program's functions that streams call. They run one at a time, on a thread of the driver's. */
#pragma once

#include "program/standin/driver/stream.h"

/* One of the two functions is set. */
typedef struct {
    CUhostFn function; /* is left out after a kernel's fault */
    CUstreamCallback callback;
    CUstream stream; /* for the callback */
    void *data;
} SbCuHostCall;

CUresult sb_cu_host_call_run(const SbCuHostCall *call, SbCuPlace place);
/* Blocks until the host calls that precede the place have returned. Unlike a wait, it orders nothing before the host.
 */
CUresult sb_cu_host_calls_finish(SbCuPlace place);
