/* A user's folder, which is the current one while it lasts. Its sum.yaml has three small variants: `scale`, which is
 * bitwise-reproducible; `atomic`, a float sum; and `reverse`, which needs its barrier. */
#pragma once

#include "support/command.h"

typedef struct {
    Scratch *scratch;
    SbPool *pool;
    char *before; /* the folder to go back to */
} Project;

Project *project_new(void);
void project_free(Project *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_free)

/* All that these return belongs to the project. A line is split as a shell would split it, and the word
 * `samebits` in it stands for the program. */
char **project_argv(Project *project, const char *line);
const Command *project_spawn(Project *project, const char *line);
/* Starts it in the background, with its output dropped. */
GPid project_start(Project *project, const char *line);
/* Runs samebits, and asserts its exit status. */
const Command *samebits(Project *project, int status, const char *format, ...) G_GNUC_PRINTF(3, 4);
const char *project_text(Project *project, const char *path);
SbResult *project_result(Project *project, const char *path);
SbVariantResult *project_variant(Project *project, const char *path, const char *variant);

/* Replaces every `from`, of which there must be one. */
void project_edit(Project *project, const char *path, const char *from, const char *to);
/* Makes a result look as if `device` had given it. With `like`, also as if from the sources of that result. */
void project_relabel(Project *project, const char *path, const char *device, const char *like);
