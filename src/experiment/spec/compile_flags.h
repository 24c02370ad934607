/* What one command of a project's build means for the device code, as options for samebits' own compiler. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

typedef struct {
    const char **options; /* in nvcc's spelling, each with its value in one word */
    size_t option_count;
    const char **include; /* absolute; those of -isystem come last */
    size_t include_count;
    const char **files; /* from which they were read, from the current folder */
    size_t file_count;
    const char *output; /* what the command writes, as it spells that; or NULL */
    bool is_cuda;       /* else it is a host compiler's */
} SbCompileFlags;

/* `words` is the whole command, and ends with NULL. It ran in `directory`, which is absolute. Fails at `at` if a file
 * of options cannot be read. Adds to `flags`, and what it adds lives in `pool`. */
bool sb_compile_flags_read(SbPool *pool, const char *const *words, const char *directory, SbLocation at,
                           SbCompileFlags *flags, GError **error);

/* Whether two options set the same macro, or the same setting of the compiler. */
bool sb_options_collide(const char *a, const char *b);
