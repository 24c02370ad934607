/* What a build's options ask of ptxas. */
#pragma once

#include "experiment/plan/request.h"

typedef struct {
    const char *text;   /* the words, joined; empty if the defaults hold */
    const char **words; /* up to a NULL */
    const char *ptxas;  /* NULL if there is none; the two below are then all that the words ask for */
    bool forbids_fusing;
    uint32_t most_registers; /* 0 for no limit */
} SbPtxasOptions;

/* `known` remembers the answers, by text, and they live in `pool`. `by_nvcc` says whether nvcc made the PTX. */
const SbPtxasOptions *sb_ptxas_options(SbPool *pool, GHashTable *known, const SbBuild *build, bool by_nvcc,
                                       GError **error);
/* The same, but it looks for ptxas even if the defaults hold. NULL if there is none, or nvcc refuses the options. */
const SbPtxasOptions *sb_ptxas_find(SbPool *pool, const SbBuild *build, bool by_nvcc);
