/* What nvcc and the host's preprocessor say of their work when they are verbose. */
#pragma once

#include "experiment/compile/dependencies.h"

/* Takes those lines out of `log`, and adds the programs and the search path that they name to `dependencies`. Relative
 * paths start at `folder`. */
void sb_nvcc_log_extract(GString *log, const char *folder, SbDependencies *dependencies);

/* The first command in `log` that runs `program`, with the path at which nvcc finds that; NULL if there is none.
 * For g_strfreev. */
char **sb_nvcc_log_command(const char *log, const char *program);
