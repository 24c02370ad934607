/* Writes the files that the user asked for. */
#pragma once

#include "base/error.h"

/* With its parents. It may exist. */
bool sb_folder_make(const char *path, GError **error);

/* Replaces a regular file in one step, and keeps its permissions. A link is followed, and a device or a pipe is written
 * to. */
bool sb_file_replace(const char *path, const void *data, size_t size, GError **error);
/* Finds out beforehand whether sb_file_replace has the permission. */
bool sb_check_writable(const char *path, GError **error);
