#include "base/temporary.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/reaper.h"

bool sb_temporary_init(SbTemporary *temporary, GError **error)
{
    /* Not mkdtemp: the reaper must know the name before the folder exists. */
    g_autofree char *random = g_uuid_string_random(), *parent = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    g_autofree char *path = g_strdup_printf("%s/samebits-%s", parent, random);
    sb_reaper_watch_folder(path);
    if (mkdir(path, 0700) != 0)
        return sb_fail(error, SB_NOWHERE, "cannot make a temporary folder in %s: %s; TMPDIR chooses another place",
                       parent, g_strerror(errno));
    temporary->path = g_steal_pointer(&path);
    return true;
}

void sb_temporary_clear(SbTemporary *temporary)
{
    if (temporary->path)
        sb_folder_remove(temporary->path);
    g_clear_pointer(&temporary->path, g_free);
}
