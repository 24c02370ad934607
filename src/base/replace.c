#include "base/replace.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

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
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return write_stream(path, data, size, error);
    g_autofree char *target = realpath(path, NULL);
    return g_file_set_contents_full(target ? target : path, data, (ssize_t)size,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0666, error);
}
