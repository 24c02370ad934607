/* The files that an experiment names. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/pool.h"

/* `path`, taken from `folder`, as the user would type it from the current folder. */
const char *sb_file_resolve(SbPool *pool, const char *folder, const char *path);

/* Ignores letter case. */
bool sb_file_has_suffix(const char *path, const char *suffix);

/* Fails at `at` unless `path` is a regular file that can be read. */
bool sb_file_size(const char *path, SbLocation at, uint64_t *size, GError **error);

/* The file's bytes, followed by a NUL that their size leaves out. The caller owns them. */
GBytes *sb_file_read(const char *path, SbLocation at, uint64_t most_bytes, GError **error);

/* The same for a source, as UTF-8 without a byte-order mark. */
GBytes *sb_file_read_source(const char *path, SbLocation at, GError **error);

enum { SB_LARGEST_SOURCE = 1 << 30 };
