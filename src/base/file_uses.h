/* The files that one command reads and writes, known by what they are and not by their names, so that no output can
 * land on an input or on another output. Threads may not share it. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

typedef struct SbFileUses SbFileUses;

/* It lives in `pool`. */
SbFileUses *sb_file_uses_new(SbPool *pool);

/* Fails if the file is written. */
bool sb_file_uses_read(SbFileUses *uses, const char *path, GError **error);
/* Fails if the file is read, or has another `writer`, which is a text such as "--json". */
bool sb_file_uses_write(SbFileUses *uses, const char *path, const char *writer, GError **error);

/* Whether they are one file, through whatever links. A device, such as /dev/null, is never the same as another. */
bool sb_file_same(const char *a, const char *b);
