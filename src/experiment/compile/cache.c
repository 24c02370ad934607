/* An entry holds its own name, a snapshot of its dependencies, the compiler's output and a checksum. */
#include "experiment/compile/cache.h"

#include <glib/gstdio.h>
#include <stdatomic.h>
#include <utime.h>

#define ENTRY_TYPE "(ay" SB_SNAPSHOT_TYPE "ay)"
/* Also what a kill left of one that was being written. The folder may hold files that are not ours. */
#define ENTRY_NAME "^[0-9a-f]{32}\\.\\d+(\\.\\w{6})?$"

/* Raise it when the PTX for one request changes, as it does with the wrapper or a shim. */
enum { FORMAT = 4 };

enum { LARGEST_CACHE = 512 << 20, STORED_BETWEEN_EVICTIONS = 16 << 20 };

void sb_cache_key_add(GString *key, const char *text)
{
    g_string_append_c(key, text ? '+' : '-');
    g_string_append_len(key, text ? text : "", text ? (gssize)strlen(text) + 1 : 1);
}

char *sb_cache_entry(const GString *key)
{
    const char *chosen = g_getenv("SAMEBITS_CACHE");
    bool own = chosen && *chosen;
    return g_strdup_printf("%s%s/%s.%d", own ? chosen : g_get_user_cache_dir(), own ? "" : "/samebits",
                           sb_digest_text(sb_digest(key->str, key->len)).text, FORMAT);
}

bool sb_cache_load(const char *entry, GString *output, SbDependencies *dependencies)
{
    g_autofree char *contents = NULL;
    size_t size;
    SbDigest checksum;
    if (!g_file_get_contents(entry, &contents, &size, NULL) || size <= sizeof checksum)
        return false;
    size -= sizeof checksum;
    memcpy(&checksum, contents + size, sizeof checksum);
    if (!sb_digest_equal(checksum, sb_digest(contents, size)))
        return false;

    g_autoptr(GVariant) stored =
        g_variant_ref_sink(g_variant_new_from_data(G_VARIANT_TYPE(ENTRY_TYPE), contents, size, false, NULL, NULL));
    g_autoptr(GVariant) snapshot = NULL, bytes = NULL;
    const char *name;
    g_variant_get(stored, "(^&ay@" SB_SNAPSHOT_TYPE "@ay)", &name, &snapshot, &bytes);
    if (!g_str_has_suffix(entry, name) || !sb_dependencies_restore(snapshot, dependencies))
        return false;
    g_string_append_len(output, g_variant_get_data(bytes), (gssize)g_variant_get_size(bytes));
    /* Eviction goes by this time. */
    utime(entry, NULL);
    return true;
}

typedef struct {
    char *path;
    int64_t used, size;
} Entry;

static int latest_first(const void *a, const void *b)
{
    int64_t first = ((const Entry *)a)->used, second = ((const Entry *)b)->used;
    return (first < second) - (first > second);
}

static void evict(const char *folder)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));
    g_autoptr(GRegex) ours = g_regex_new(ENTRY_NAME, G_REGEX_RAW, 0, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        char *path = sb_pool_own(pool, g_build_filename(folder, name, NULL), g_free);
        GStatBuf status;
        if (g_regex_match(ours, name, 0, NULL) && g_stat(path, &status) == 0)
            g_array_append_vals(entries, &(Entry){path, status.st_mtime, status.st_size}, 1);
    }
    g_array_sort(entries, latest_first);
    int64_t total = 0;
    for (unsigned i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        total += entry->size;
        if (total > LARGEST_CACHE - STORED_BETWEEN_EVICTIONS)
            g_unlink(entry->path);
    }
}

/* Listing the folder for every entry would make a large job's cost quadratic. */
static bool eviction_is_due(size_t size)
{
    static atomic_size_t stored;
    size_t before = atomic_fetch_add(&stored, size);
    return before == 0 || before / STORED_BETWEEN_EVICTIONS != (before + size) / STORED_BETWEEN_EVICTIONS;
}

void sb_cache_store(const char *entry, const GString *output, const SbDependencies *dependencies, int64_t started)
{
    GVariant *snapshot = sb_dependencies_snapshot(dependencies, started);
    if (!snapshot)
        return;
    g_autofree char *name = g_path_get_basename(entry), *folder = g_path_get_dirname(entry);
    GVariant *bytes = g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, output->str, output->len, 1);
    g_autoptr(GVariant) stored =
        g_variant_ref_sink(g_variant_new("(^ay@" SB_SNAPSHOT_TYPE "@ay)", name, snapshot, bytes));
    g_autoptr(GString) contents = g_string_new_len(g_variant_get_data(stored), (gssize)g_variant_get_size(stored));
    SbDigest checksum = sb_digest(contents->str, contents->len);
    g_string_append_len(contents, (const char *)&checksum, sizeof checksum);

    if (eviction_is_due(contents->len))
        evict(folder);
    if (g_mkdir_with_parents(folder, 0700) == 0)
        g_file_set_contents_full(entry, contents->str, (gssize)contents->len, G_FILE_SET_CONTENTS_CONSISTENT, 0666,
                                 NULL);
}
