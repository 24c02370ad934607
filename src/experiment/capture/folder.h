/* An experiment's folder is filled under a hidden name, and gets its own in one step. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

/* Makes a hidden folder in `parent`, which goes even if this process is killed. The path is absolute. */
const char *sb_stage_folder(SbPool *pool, const char *parent, GError **error);
/* Renames it to `path`, in place of an earlier capture that is still as it was written. Anything else there is kept,
 * and the name gets a number. Returns the path that it got. */
const char *sb_settle_folder(SbPool *pool, const char *staged, const char *path, GError **error);

/* How a file in `folder` names `path`: from there, unless the two have only the root in common. Both exist. */
const char *sb_path_from(SbPool *pool, const char *folder, const char *path);
