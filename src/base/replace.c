#include "base/replace.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"

bool sb_folder_make(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 ||
           sb_fail(error, (SbLocation){path, 0}, "cannot be made: %s", g_strerror(errno));
}

static bool write_stream(const char *path, const void *data, size_t size, GError **error)
{
    FILE *stream = fopen(path, "we");
    bool written = stream && fwrite(data, 1, size, stream) == size;
    if (stream && fclose(stream) != 0)
        written = false;
    return written || sb_fail(error, (SbLocation){path, 0}, "cannot be written: %s", g_strerror(errno));
}

bool sb_file_replace(const char *path, const void *data, size_t size, GError **error)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return write_stream(path, data, size, error);
    g_autofree char *target = sb_file_target(path);
    int mode = exists ? (int)(old.st_mode & ACCESSPERMS) : DEFFILEMODE;
    if (!g_file_set_contents_full(target, data, (ssize_t)size,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, mode, error))
        return false;
    /* Only root can keep another's file theirs, but any member can keep its group. The umask has narrowed the mode,
     * which is widened again only if it then applies to the same group as before. */
    if (exists && (chown(target, old.st_uid, old.st_gid) == 0 || chown(target, (uid_t)-1, old.st_gid) == 0))
        chmod(target, mode);
    return true;
}

bool sb_check_writable(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return sb_fail(error, (SbLocation){path, 0}, "is a folder; give the name of a file");
    g_autofree char *target = sb_file_target(path), *folder = g_path_get_dirname(target);
    return access(g_file_test(path, G_FILE_TEST_EXISTS) ? path : folder, W_OK) == 0 ||
           sb_fail(error, (SbLocation){path, 0}, "cannot be written: %s", g_strerror(errno));
}
