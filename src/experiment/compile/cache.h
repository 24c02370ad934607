/* Keeps what the compilers wrote. It never fails a job: an entry that cannot be read is a miss, and one that cannot be
 * written is dropped. */
#pragma once

#include "experiment/compile/dependencies.h"

/* Adds a text, or NULL, to the key that names an entry. */
void sb_cache_key_add(GString *key, const char *text);
/* The entry's path, which the caller frees. */
char *sb_cache_entry(const GString *key);

/* False unless the entry is there, and all that it depends on is as it was. */
bool sb_cache_load(const char *entry, GString *output, SbDependencies *dependencies);
/* `started` is g_get_real_time() from before the compiler ran. */
void sb_cache_store(const char *entry, const GString *output, const SbDependencies *dependencies, int64_t started);
