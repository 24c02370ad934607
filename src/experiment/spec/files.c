#include "experiment/spec/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"

const char *sb_file_resolve(SbPool *pool, const char *folder, const char *path)
{
    g_autofree char *joined = g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
    g_autofree char *absolute = sb_file_absolute(joined), *current = g_get_current_dir();
    g_auto(GStrv) to = g_strsplit(absolute + 1, "/", -1), from = g_strsplit(current + 1, "/", -1);
    size_t shared = 0;
    while (to[shared] && from[shared] && strcmp(to[shared], from[shared]) == 0)
        shared++;
    if (g_path_is_absolute(joined) && (from[shared] || shared == 0))
        return sb_pool_strdup(pool, absolute);

    g_autoptr(GString) relative = g_string_new(NULL);
    for (size_t i = shared; from[i]; i++)
        g_string_append(relative, "/..");
    for (size_t i = shared; to[i]; i++)
        g_string_append_printf(relative, "/%s", to[i]);
    return sb_pool_strdup(pool, relative->len ? relative->str + 1 : ".");
}

bool sb_file_has_suffix(const char *path, const char *suffix)
{
    size_t length = strlen(path), wanted = strlen(suffix);
    return length >= wanted && g_ascii_strcasecmp(path + length - wanted, suffix) == 0;
}

bool sb_file_size(const char *path, SbLocation at, uint64_t *size, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return sb_fail(error, at, "cannot read %s: %s%s", path, g_strerror(errno),
                       strchr(path, '\\') ? "; write paths with /" : "");
    if (!S_ISREG(status.st_mode))
        return sb_fail(error, at, "cannot read %s: it is %s", path,
                       S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    *size = (uint64_t)status.st_size;
    return true;
}

GBytes *sb_file_read(const char *path, SbLocation at, uint64_t most_bytes, GError **error)
{
    uint64_t size;
    if (!sb_file_size(path, at, &size, error))
        return NULL;
    if (size > most_bytes) {
        sb_error_set(error, at, "%s has %" PRIu64 " bytes; the limit is %" PRIu64, path, size, most_bytes);
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    char *contents;
    size_t length;
    if (g_file_get_contents(path, &contents, &length, &cause))
        return g_bytes_new_take(contents, length);
    sb_error_set(error, at, "%s", cause->message);
    return NULL;
}

GBytes *sb_file_read_source(const char *path, SbLocation at, GError **error)
{
    g_autoptr(GBytes) bytes = sb_file_read(path, at, SB_LARGEST_SOURCE, error);
    if (!bytes)
        return NULL;
    size_t size;
    const char *text = g_bytes_get_data(bytes, &size);
    if (memchr(text, 0, size)) {
        sb_error_set(error, at, "%s is binary or UTF-16; compilers read UTF-8", path);
        return NULL;
    }
    size_t mark = g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    return g_bytes_new_from_bytes(bytes, mark, size - mark);
}
