/* A launch, through whichever of the driver's entry points it came. */
#pragma once

#include "program/injected/call.h"
#include "program/injected/program/functions.h"

/* Eight bytes among a launch's arguments that could be an address. A struct's padding may hold anything. */
typedef struct {
    uint64_t address;
    SbPointerPlace place;
    bool alone;              /* it is a whole argument */
    const char *kernel_name; /* whose argument it is */
} SbPointer;

typedef struct {
    SB_LIST(SbPointer) pointers;
    SB_LIST(SbArgumentDigest) digests;
} SbArguments;

/* Adds those of one function. `values` and `extra` are as for cuLaunchKernel. */
void sb_arguments_add(SbArguments *arguments, const SbFunction *function, uint32_t node, void **values, void **extra);

typedef struct SbLaunch {
    SbContext *context;
    CUstream stream;
    SbTracedKernel *kernel;
    uint64_t number; /* among the kernel's, from 0 */
    SbLaunchShape shape;
    uint32_t hazards;
    const char *unsafe; /* why it cannot be replayed; or NULL */
    bool untouchable;   /* not even work of ours may go on its stream; `unsafe` says why */
    bool captured;

    /* The program's call. */
    CUresult (*repeat)(const struct SbLaunch *launch);
    const void *params;
    const SbFunction *function; /* NULL for a graph */
    const struct SbGraph *graph;
    void **values, **extra;
} SbLaunch;

extern const SbHook sb_launch_hooks[];

/* Valid until this is called again. */
const SbArguments *sb_launch_arguments(const SbLaunch *launch);
