#include "experiment/draft/headers.h"

#include "experiment/spec/files.h"

enum { MOST_LEVELS = 5 };

/* In the words of GCC, of clang and of NVRTC. */
static char *missing_header(const char *complaint)
{
    g_autoptr(GRegex) regex =
        g_regex_new("error: (?|(\\S+): No such file|'(\\S+)' file not found|c[a-z ]+ open source file \"(\\S+)\")",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, complaint, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static bool holds(const char *folder, const char *name, GFileTest test)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, test);
}

/* The folder itself, or else the first by name of those in it. */
static char *search_at(const char *folder, const char *header)
{
    if (holds(folder, header, G_FILE_TEST_IS_REGULAR))
        return g_strdup(folder);
    char *found = NULL;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *inner = g_build_filename(folder, name, NULL);
        if (holds(inner, header, G_FILE_TEST_IS_REGULAR) && (!found || strcmp(inner, found) < 0)) {
            g_free(found);
            found = g_steal_pointer(&inner);
        }
    }
    return found;
}

/* Above these lie other projects. */
static bool is_top(const char *folder)
{
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL), *parent = g_path_get_dirname(absolute);
    return holds(folder, ".git", G_FILE_TEST_EXISTS) || strcmp(parent, g_get_home_dir()) == 0 ||
           strcmp(parent, g_get_tmp_dir()) == 0 || strcmp(parent, "/") == 0;
}

const char *sb_missing_header_folder(SbPool *pool, const char *source_path, const char *complaint)
{
    g_autofree char *header = missing_header(complaint);
    const char *folder = sb_pool_own(pool, g_path_get_dirname(source_path), g_free);
    for (int level = 0; header && level < MOST_LEVELS; level++) {
        g_autofree char *found = search_at(folder, header);
        if (found)
            return sb_file_resolve(pool, ".", found);
        if (is_top(folder))
            break;
        folder = sb_file_resolve(pool, folder, "..");
    }
    return NULL;
}
