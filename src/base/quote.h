/* For commands that are printed, or written to a script. */
#pragma once

#include "base/pool.h"

/* `word` as a shell must be given it: quoted, unless it needs nothing. */
const char *sb_shell_word(SbPool *pool, const char *word);
