#include "experiment/draft/headers.h"

#include "experiment/draft/text.h"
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

const char *sb_including_source(SbPool *pool, const char *header_path)
{
    const char *folder = sb_pool_own(pool, g_path_get_dirname(header_path), g_free), *found = NULL;
    g_autofree char *header = g_regex_escape_string(sb_file_name(pool, header_path), -1);
    const char *pattern = sb_pool_printf(pool, "(?m)^[ \\t]*#[ \\t]*include[ \\t]*[\"<](\\./)?%s[\">]", header);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        const char *path = sb_file_resolve(pool, folder, name);
        if (!sb_file_has_suffix(name, ".cu") || (found && strcmp(found, path) < 0))
            continue;
        g_autoptr(GBytes) text = sb_file_read_source(path, SB_NOWHERE, NULL);
        if (text && sb_text_matches(pattern, g_bytes_get_data(text, NULL)))
            found = path;
    }
    return found;
}
