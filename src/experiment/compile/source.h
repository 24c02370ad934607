/* What can be read off CUDA source without preprocessing it. A compiler's word, where there is one, counts more. */
#pragma once

#include "base/pool.h"

typedef struct {
    const char *name;            /* with its namespaces */
    const char *template_params; /* "class T, int N"; NULL if it is no template */
    const char **params;         /* "const float *x" */
    size_t param_count;
    const char *body; /* without comments */
} SbDeclaration;

typedef struct {
    SbDeclaration *items;
    size_t count;
} SbDeclarations;

/* Appends the kernels that `text` defines. */
void sb_source_kernels(SbPool *pool, const char *text, SbDeclarations *kernels);

/* `text` with its plain host functions turned to spaces, so that lines keep their numbers. The caller frees it. */
char *sb_source_without_host_functions(const char *text);

/* Splits a list of parameters at the commas outside any bracket. `void` is an empty list. */
const char **sb_source_split(SbPool *pool, const char *list, size_t *count);
