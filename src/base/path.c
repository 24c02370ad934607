#include "base/path.h"

#include <glib.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Dropping "link/.." from a path would name another folder, so only then are links followed. */
char *sb_file_absolute(const char *path)
{
    char *plain = g_canonicalize_filename(path, NULL);
    g_autofree char *real = realpath(path, NULL), *real_plain = realpath(plain, NULL);
    if (!real || g_strcmp0(real, real_plain) == 0)
        return plain;
    g_free(plain);
    return g_steal_pointer(&real);
}

char *sb_file_target(const char *path)
{
    enum { MOST_LINKS = 40 };
    g_autofree char *target = g_strdup(path);
    for (int i = 0; i < MOST_LINKS && g_file_test(target, G_FILE_TEST_IS_SYMLINK); i++) {
        g_autofree char *folder = g_path_get_dirname(target), *link = g_file_read_link(target, NULL);
        if (!link)
            break;
        g_free(target);
        target = g_path_is_absolute(link) ? g_steal_pointer(&link) : g_build_filename(folder, link, NULL);
    }
    g_autofree char *folder = g_path_get_dirname(target), *name = g_path_get_basename(target);
    g_autofree char *real_folder = realpath(folder, NULL);
    return real_folder ? g_build_filename(real_folder, name, NULL) : g_steal_pointer(&target);
}

char *sb_file_stamp(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return g_strdup("");
    return g_strdup_printf("%jd bytes at %jd.%09ld", (intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec,
                           status.st_mtim.tv_nsec);
}
