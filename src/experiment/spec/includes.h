/* Which of a project's files include which, so far as their #include lines tell without preprocessing. */
#pragma once

#include "experiment/spec/compile_flags.h"

/* Remembers each file's lines. It lives in `pool`. Its paths are real ones, with no links in them. */
typedef struct SbIncludes SbIncludes;
SbIncludes *sb_includes_new(SbPool *pool);

/* The files that `file` names and that a compiler with those flags would find. The caller frees the array. */
GPtrArray *sb_includes_of(SbIncludes *includes, const char *file, const SbCompileFlags *flags);
/* Whether `file` is one of `targets`, or includes one at any depth. It passes over the set `seen`, and adds to it. */
bool sb_includes_reach(SbIncludes *includes, const char *file, const SbCompileFlags *flags, GPtrArray *targets,
                       GHashTable *seen);
bool sb_includes_mention_kernel(SbIncludes *includes, const char *file);
