#include "experiment/capture/folder.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/digest.h"
#include "base/path.h"
#include "base/reaper.h"
#include "base/replace.h"

/* It holds what `describe` said of the folder when that was written. */
#define SEAL ".captured"

enum { MOST_NUMBERED = 1000 };

static const char *hidden_path(SbPool *pool, const char *parent)
{
    g_autofree char *absolute = sb_file_absolute(parent), *random = g_uuid_string_random();
    const char *path = sb_pool_printf(pool, "%s/.samebits-%s", absolute, random);
    sb_reaper_watch_folder(path);
    return path;
}

const char *sb_stage_folder(SbPool *pool, const char *parent, GError **error)
{
    const char *path = hidden_path(pool, parent);
    if (mkdir(path, 0777) == 0)
        return path;
    sb_fail(error, (SbLocation){parent, 0}, "cannot make a folder in it: %s", g_strerror(errno));
    return NULL;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The name and the digest of each file. The caller frees it. */
static char *describe(const char *folder)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        bool is_plain = g_file_test(path, G_FILE_TEST_IS_REGULAR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
        g_autoptr(GMappedFile) file = is_plain ? g_mapped_file_new(path, false, NULL) : NULL;
        SbDigest digest =
            file ? sb_digest(g_mapped_file_get_contents(file), g_mapped_file_get_length(file)) : (SbDigest){0};
        if (strcmp(name, SEAL) != 0)
            g_ptr_array_add(lines, g_strdup_printf("%s %s\n", name, sb_digest_text(digest).text));
    }
    g_ptr_array_sort(lines, compare_names);
    g_ptr_array_add(lines, NULL);
    return g_strjoinv("", (char **)lines->pdata);
}

static bool is_unedited(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, SEAL, NULL), *sealed = NULL;
    if (g_file_test(folder, G_FILE_TEST_IS_SYMLINK) || !g_file_get_contents(path, &sealed, NULL, NULL))
        return false;
    g_autofree char *present = describe(folder);
    return strcmp(sealed, present) == 0;
}

/* NFS cannot exchange two names, so the old folder is moved away first. */
static bool take_name(SbPool *pool, const char *staged, const char *path)
{
    g_autofree char *parent = g_path_get_dirname(staged);
    const char *old = is_unedited(path) ? hidden_path(pool, parent) : NULL;
    if (old && rename(path, old) != 0)
        return false;
    bool is_renamed = rename(staged, path) == 0;
    int reason = errno;
    if (old)
        sb_folder_remove(old);
    errno = reason;
    return is_renamed;
}

const char *sb_settle_folder(SbPool *pool, const char *staged, const char *path, GError **error)
{
    g_autofree char *seal = describe(staged);
    if (!sb_file_replace(sb_pool_printf(pool, "%s/" SEAL, staged), seal, strlen(seal), error))
        return NULL;
    for (int number = 1; number <= MOST_NUMBERED; number++) {
        const char *numbered = number == 1 ? path : sb_pool_printf(pool, "%s.%d", path, number);
        if (take_name(pool, staged, numbered))
            return numbered;
        if (errno != ENOTEMPTY && errno != EEXIST && errno != ENOTDIR)
            break;
    }
    sb_fail(error, (SbLocation){path, 0}, "cannot be written: %s", g_strerror(errno));
    return NULL;
}

const char *sb_path_from(SbPool *pool, const char *folder, const char *path)
{
    const char *from = sb_pool_own(pool, realpath(folder, NULL), free),
               *to = sb_pool_own(pool, realpath(path, NULL), free);
    if (!from || !to)
        return path;
    g_auto(GStrv) ups = g_strsplit(from + 1, "/", -1);
    g_auto(GStrv) downs = g_strsplit(to + 1, "/", -1);
    size_t common = 0;
    while (ups[common] && g_strcmp0(ups[common], downs[common]) == 0)
        common++;
    g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
    for (size_t i = common; ups[i]; i++)
        g_strv_builder_add(parts, "..");
    g_strv_builder_addv(parts, (const char **)downs + common);
    g_auto(GStrv) relative = g_strv_builder_end(parts);
    return common == 0 ? to : sb_pool_own(pool, g_strjoinv("/", relative), g_free);
}
