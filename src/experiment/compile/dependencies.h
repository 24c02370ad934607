/* Everything outside its command line that decided what a compiler wrote, and whether all of it is still the same. */
#pragma once

#include "base/digest.h"
#include "base/pool.h"

/* The arrays own their strings. */
typedef struct {
    GPtrArray *files;    /* all that was read, absolute */
    GPtrArray *folders;  /* where headers were looked for, absolute; they need not exist */
    GPtrArray *programs; /* what ran: paths, or names on the PATH */
    bool incomplete;     /* something is missing from these, so the output must not be cached */
} SbDependencies;

/* Empty ones, which live in `pool`. */
SbDependencies *sb_dependencies_new(SbPool *pool);
/* Adds the files of further options that `words` name, at any depth. Their paths start at `folder`. */
void sb_dependencies_add_option_files(SbDependencies *dependencies, const char *const *words, size_t count,
                                      const char *folder);

#define SB_SNAPSHOT_TYPE "(aayaayaayaayaayay)"

/* Their present state, as a floating value. NULL if that cannot be known, or if it has changed since `started`, which
 * is g_get_real_time() from before the compiler ran. */
GVariant *sb_dependencies_snapshot(const SbDependencies *dependencies, int64_t started);
/* Whether the snapshot still holds. If so, `dependencies` gets its files. */
bool sb_dependencies_restore(GVariant *snapshot, SbDependencies *dependencies);

/* Empty text if it cannot be read. */
SbDigestText sb_file_digest(const char *path);
