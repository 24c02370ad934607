/* Which of a project's files include which, so far as their #include lines tell without preprocessing. */
#pragma once

#include "experiment/spec/compile_flags.h"

/* Remembers each file's lines. It lives in `pool`. Its paths are real ones, with no links in them. */
typedef struct SbIncludeGraph SbIncludeGraph;
SbIncludeGraph *sb_include_graph_new(SbPool *pool);

/* The files that `file` names and that a compiler with those flags would find. The caller frees the array. */
GPtrArray *sb_included_files(SbIncludeGraph *graph, const char *file, const SbCompileFlags *flags);
/* Whether `file` is one of `targets`, or includes one at any depth. It passes over the set `seen`, and adds to it. */
bool sb_include_graph_reaches(SbIncludeGraph *graph, const char *file, const SbCompileFlags *flags, GPtrArray *targets,
                              GHashTable *seen);
bool sb_file_mentions_kernel(SbIncludeGraph *graph, const char *file);
