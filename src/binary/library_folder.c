#include "binary/library_folder.h"

#include <glib.h>

/* The folders that the installers make; and, for a toolkit that lies anywhere else, its own headers. */
static const char FOLDER[] =
    "^(/usr/local/cuda[-.\\d]*(?=/)|/opt/cuda[-.\\d]*(?=/)|"
    "/.*/(targets/\\w+-linux/include|(site|dist)-packages/triton|nvidia/(cu\\d+|cuda_\\w+)/include)(?=/)|"
    "/.*/include(?=/(cccl/|crt/\\w+\\.h(pp)?$|cooperative_groups[./]|cuda_runtime\\.h$|"
    "(sm_\\d+_\\w+|device_atomic_functions|vector_functions|cuda_(fp|bf)\\d+)\\.hpp$)))";

char *sb_library_folder(const char *path)
{
    g_autoptr(GRegex) regex = g_regex_new(FOLDER, G_REGEX_RAW, 0, NULL);
    g_autofree char *plain = g_canonicalize_filename(path, "/");
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, plain, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
}
