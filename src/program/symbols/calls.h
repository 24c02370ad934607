/* The calls that are in progress at one address of the host's code. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *file; /* NULL if unknown */
    int line;
    const char *function; /* as in SbCaller; NULL if unknown */
    const char *symbol;   /* as the linker has it; NULL if unknown */
} SbHostCall;

/* Innermost first: all but the last were inlined. */
typedef struct {
    SbHostCall *items;
    size_t count;
} SbHostCalls;
