/* What NVRTC needs to take a source that was written for nvcc: stand-ins for the host's headers, and the user's files
 * without their host functions and byte-order marks. NVRTC does not say what it read, so this also finds that out. */
#pragma once

#include "experiment/compile/translate.h"

typedef struct {
    const char **names, **texts; /* headers to hand over in memory */
    size_t count;
    const char **folders; /* to search, absolute */
    size_t folder_count;
} SbHeaders;

/* Returns the text to compile, in `pool`, and adds the user's files to `result`. */
const char *sb_headers_gather(SbPool *pool, const SbRequest *request, SbHeaders *headers, SbTranslation *result,
                              GError **error);
