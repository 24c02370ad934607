/* Runs the toolkit's ptxas, through the cache. */
#pragma once

#include "experiment/compile/ptxas_options.h"
#include "model/code.h"

/* It lives in the pool. */
typedef struct {
    GBytes *cubin;         /* empty if one of the others is set */
    const char *complaint; /* why ptxas refused the code */
    GError *error;         /* why it could not be run */
} SbPtxasOutput;

/* `options->ptxas` must be set. Code for a target such as sm_90a is compiled for that, and any other for `arch`. */
SbPtxasOutput sb_ptxas(SbPool *pool, const SbCode *code, const SbBuild *build, const SbPtxasOptions *options,
                       const char *arch);
