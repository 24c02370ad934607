/* A first experiment for a file of kernels. */
#pragma once

#include "experiment/draft/guess.h"
#include "experiment/spec/compile_commands.h"

typedef struct {
    const SbUnit *unit;
    const char *header;       /* the file that was asked for, if the unit is one that includes it; else NULL */
    SbCommandChoice commands; /* zeros if the project has none for the source */
    const char **include;     /* the folders that it needs besides */
    size_t include_count;
    const SbGuess **guesses; /* one for each variant */
    size_t guess_count;
} SbDraftExperiment;

/* Compiles the source, but runs nothing. The result lives in `pool`, and borrows `source_path`. */
SbDraftExperiment *sb_draft_new(SbPool *pool, const char *source_path, GError **error);
/* Commented YAML that names the source by its path, as given. The caller frees it. */
char *sb_draft_text(const SbDraftExperiment *draft);

/* Both in one. */
char *sb_draft_experiment(const char *source_path, GError **error);
