/* What the host's code says of its launches, so far as that can be read without compiling it. */
#pragma once

#include "experiment/compile/unit.h"

typedef struct SbHostCode SbHostCode;

/* `callee<template_args><<<configuration>>>(args)`. Each list ends with NULL. */
typedef struct {
    const SbHostCode *code;
    SbLocation at;
    const char *before; /* the text of its function up to it */
    const char *callee;
    char **template_args, **configuration, **args;
} SbHostLaunch;

struct SbHostCode {
    GPtrArray *texts; /* of the user's files, without comments */
    const char **options;
    size_t option_count;
    SbHostLaunch *launches;
    size_t launch_count;
};

/* The result lives in `pool`. */
const SbHostCode *sb_host_code(SbPool *pool, const SbUnit *unit);

/* The items of the list that starts at `text` and ends at a semicolon, or at a bracket that it did not open. They live
 * in `pool`. `end`, unless it is NULL, is set to where the list ends. */
char **sb_host_split(SbPool *pool, const char *text, const char **end);
