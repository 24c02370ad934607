/* A first experiment for a file of kernels. */
#pragma once

#include "experiment/draft/guess.h"

typedef struct {
    const SbUnit *unit;
    const SbGuess **guesses; /* one for each variant */
    size_t guess_count;
} SbDraftExperiment;

/* Compiles the source, but runs nothing. The result lives in `pool`, and borrows `source_path`. */
SbDraftExperiment *sb_draft_new(SbPool *pool, const char *source_path, GError **error);
/* Commented YAML that names the source by its path, as given. The caller frees it. */
char *sb_draft_text(const SbDraftExperiment *draft);

/* Both in one. */
char *sb_draft_experiment(const char *source_path, GError **error);
