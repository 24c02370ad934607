/* Finds what could be pointers in a launch's arguments, and digests the rest. */
#pragma once

#include "program/injected/program/functions.h"

/* Eight bytes among a launch's arguments that could be an address. A struct's padding may hold anything. */
typedef struct {
    uint64_t address;
    SbPointerPlace place;
    bool alone;              /* it is a whole argument */
    const char *kernel_name; /* whose argument it is */
} SbPointerArgument;

typedef struct {
    SB_LIST(SbPointerArgument) pointers;
    SB_LIST(SbArgumentDigest) digests;
} SbTracedArguments;

/* Adds those of one function. `values` and `extra` are as for cuLaunchKernel. */
void sb_arguments_add(SbTracedArguments *arguments, const SbFunction *function, void **values, void **extra);
/* The bytes of one of them, and how many were given. NULL if it is missing. */
const void *sb_argument_value(const SbFunction *function, size_t index, void **values, void **extra, size_t *size);
