/* One call of the program's into the driver, as CUPTI shows it on entry and on exit. */
#pragma once

#include "program/injected/driver.h"

#include <cupti.h>

typedef struct {
    const void *params;    /* a struct of generated_cuda_meta.h */
    bool per_thread;       /* it is the variant whose stream 0 is the thread's own */
    bool is_later_version; /* its name has a _v2 or the like */
    CUresult result;       /* on exit */
    CUresult *returned;    /* on exit: what the program will get, which a hook may change */
} SbCall;

static inline CUstream sb_call_stream(const SbCall *call, CUstream stream)
{
    return stream ? stream : call->per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

/* What is done around one of the driver's functions, whatever its _v2, _ptds or _ptsz. A list ends in a NULL name. */
typedef struct {
    const char *name;
    void (*on_entry)(const SbCall *call); /* may be NULL */
    void (*on_exit)(const SbCall *call);  /* may be NULL */
    enum {
        SB_HOOK_PLAIN,                /* `on_exit` is called if the function succeeded */
        SB_HOOK_ANY_RESULT,           /* also if it failed */
        SB_HOOK_ONLY_WAITS,           /* it gives the device no work, so it goes past the gate */
        SB_HOOK_WAITS_FOR_ANY_RESULT, /* both */
    } kind;
} SbHook;
