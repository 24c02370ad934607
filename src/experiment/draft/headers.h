/* Finds a header that a source needs, in the project around it. */
#pragma once

#include "base/pool.h"

/* The nearest folder that has the header which the compiler's `complaint` misses; NULL if there is no such complaint or
 * folder. It lives in `pool`. */
const char *sb_missing_header_folder(SbPool *pool, const char *source_path, const char *complaint);
