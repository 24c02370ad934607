/* Finds what a source needs in the project around it: a header, or the file that includes it. */
#pragma once

#include "base/pool.h"

/* The nearest folder that has the header which the compiler's `complaint` misses; NULL if there is no such complaint or
 * folder. It lives in `pool`. */
const char *sb_missing_header_folder(SbPool *pool, const char *source_path, const char *complaint);

/* The first .cu file by name in the header's folder that includes it; NULL if there is none. It lives in `pool`. */
const char *sb_including_source(SbPool *pool, const char *header_path);
