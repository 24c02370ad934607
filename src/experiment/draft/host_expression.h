/* Turns the integer arithmetic of a host's launch into an experiment's expressions. */
#pragma once

#include "experiment/draft/host_code.h"

/* A variable of the host's, such as `count` or `threads.x`, that has a name in the experiment. */
typedef struct {
    const char *variable, *name;
} SbBinding;

typedef struct {
    SbPool *pool; /* of the results */
    const SbHostLaunch *launch;
    SbBinding *bindings;
    size_t binding_count;
} SbHostScope;

/* Other variables and macros are replaced by their definitions, and what is constant becomes a number. NULL if it needs
 * more than that, such as a function's parameter or result. */
const char *sb_host_expression(const SbHostScope *scope, const char *text);
/* The same for each axis of a dim3 or a number. Returns how many there are, or 0. */
size_t sb_host_dim(const SbHostScope *scope, const char *text, const char *axes[3]);

/* The value of such an expression if it is a number; else, and for NULL, -1. */
int64_t sb_host_constant(const char *expression);
