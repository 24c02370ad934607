#include "support/files.h"

#include "base/reaper.h"
#include "base/temporary.h"

struct Scratch {
    SbTemporary folder;
    GPtrArray *paths;
};

char *source_path(const char *relative)
{
    const char *moved = g_getenv("SAMEBITS_SOURCE_DIR");
    return g_build_filename(moved ? moved : SB_SOURCE_DIR, relative, NULL);
}

Scratch *scratch_new(void)
{
    Scratch *scratch = g_new0(Scratch, 1);
    /* A test that fails does not get to free it. */
    sb_reaper_start();
    g_assert_true(sb_temporary_init(&scratch->folder, NULL));
    scratch->paths = g_ptr_array_new_with_free_func(g_free);
    return scratch;
}

const char *scratch_path(Scratch *scratch, const char *name)
{
    char *path = g_build_filename(scratch->folder.path, name, NULL);
    g_ptr_array_add(scratch->paths, path);
    return path;
}

const char *scratch_write(Scratch *scratch, const char *name, const void *contents, ssize_t size)
{
    const char *path = scratch_path(scratch, name);
    g_autofree char *folder = g_path_get_dirname(path);
    g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
    g_assert_true(g_file_set_contents_full(path, contents, size, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL));
    return path;
}

void scratch_free(Scratch *scratch)
{
    sb_temporary_clear(&scratch->folder);
    g_ptr_array_unref(scratch->paths);
    g_free(scratch);
}

size_t count_files(const char *folder, const char *suffix)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    size_t count = 0;
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        count += g_str_has_suffix(name, suffix);
    return count;
}
