#include "base/file_uses.h"

#include <stdint.h>
#include <sys/stat.h>

#include "base/path.h"

struct SbFileUses {
    SbPool *pool;
    GHashTable *by_identity;
};

typedef struct {
    const char *path;
    const char *writer; /* NULL for an input */
} Use;

/* NULL for a device, which holds nothing that could be lost. */
static char *identity_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return sb_file_target(path);
    return S_ISCHR(status.st_mode)
               ? NULL
               : g_strdup_printf("inode %ju of %ju", (uintmax_t)status.st_ino, (uintmax_t)status.st_dev);
}

bool sb_file_same(const char *a, const char *b)
{
    g_autofree char *first = identity_of(a), *second = identity_of(b);
    return first && g_strcmp0(first, second) == 0;
}

SbFileUses *sb_file_uses_new(SbPool *pool)
{
    SbFileUses *uses = SB_NEW(pool, SbFileUses, 1);
    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    *uses = (SbFileUses){pool, sb_pool_own(pool, table, (GDestroyNotify)g_hash_table_unref)};
    return uses;
}

static bool fail_for_conflict(const Use *earlier, const Use *later, GError **error)
{
    if (earlier->writer && later->writer)
        return sb_fail(error, (SbLocation){later->path, 0}, "is named by both %s and %s", earlier->writer,
                       later->writer);
    const Use *output = earlier->writer ? earlier : later, *input = earlier->writer ? later : earlier;
    return sb_fail(error, (SbLocation){output->path, 0}, "%s would replace %s, which is an input; give another name",
                   output->writer, input->path);
}

bool sb_file_uses_write(SbFileUses *uses, const char *path, const char *writer, GError **error)
{
    g_autofree char *identity = identity_of(path);
    if (!identity)
        return true;
    const Use *earlier = g_hash_table_lookup(uses->by_identity, identity);
    if (earlier)
        return g_strcmp0(earlier->writer, writer) == 0 || fail_for_conflict(earlier, &(Use){path, writer}, error);
    Use *use = SB_NEW(uses->pool, Use, 1);
    *use = (Use){sb_pool_strdup(uses->pool, path), sb_pool_strdup(uses->pool, writer)};
    g_hash_table_insert(uses->by_identity, g_steal_pointer(&identity), use);
    return true;
}

bool sb_file_uses_read(SbFileUses *uses, const char *path, GError **error)
{
    return sb_file_uses_write(uses, path, NULL, error);
}
