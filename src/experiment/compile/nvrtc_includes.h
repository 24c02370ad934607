/* The toolkit's headers that belong to a copy of NVRTC. PyTorch's packages bring NVRTC with only some of them. */
#pragma once

#include <glib.h>

typedef struct {
    GPtrArray *folders;
    GPtrArray *landmarks; /* one file for each set of headers that is installed together */
    char *advice;         /* which sets are missing, and how to get them; NULL if none is */
} SbToolkitHeaders;

/* `library` is the absolute path of NVRTC. */
SbToolkitHeaders sb_toolkit_headers_find(const char *library, int major, int minor);
void sb_toolkit_headers_clear(SbToolkitHeaders *includes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SbToolkitHeaders, sb_toolkit_headers_clear)
