/* An entry is named for the request and the source's contents. It holds that name, the digest of every file that the
 * compiler read, the PTX and a checksum; it counts only while all those digests still hold. A file that was absent, but
 * would have been read in place of another, is listed with an empty digest. */
#include <glib/gstdio.h>
#include <stdatomic.h>
#include <utime.h>

#include "compile/translate.h"

#define ENTRY_TYPE "(aya(ayay)ay)"
/* Also what a kill left of one that was being written. The folder may hold files that are not ours. */
#define ENTRY_NAME "^[0-9a-f]{32}\\.\\d+(\\.\\w{6})?$"

/* Raise it when the PTX for one request changes, as it does with the wrapper or a shim. */
enum { FORMAT = 3 };

enum { LARGEST_CACHE = 512 << 20, STORED_BETWEEN_EVICTIONS = 16 << 20 };

static const char *const compiler_variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH",
                                                 "CPLUS_INCLUDE_PATH"};

SbDigestText sb_cache_file_digest(const char *path)
{
    g_autofree char *contents = NULL;
    size_t size;
    return g_file_get_contents(path, &contents, &size, NULL) ? sb_digest_text(sb_digest(contents, size))
                                                             : (SbDigestText){""};
}

static void add_to_key(GString *key, char tag, const char *text)
{
    g_string_append_c(key, tag);
    g_string_append_len(key, text ? text : "", text ? (gssize)strlen(text) + 1 : 1);
}

static void add_folder_to_key(GString *key, char tag, const char *folder)
{
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    add_to_key(key, tag, absolute);
}

char *sb_cache_entry(const SbRequest *request)
{
    const SbBuild *build = request->build;
    g_autoptr(GString) key = g_string_new(NULL);
    const char *fixed[] = {request->tool.path, request->tool.version, request->arch, request->source};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        add_to_key(key, 'f', fixed[i]);
    add_to_key(key, 's', sb_cache_file_digest(request->source).text);
    for (size_t i = 0; i < G_N_ELEMENTS(compiler_variables); i++)
        add_to_key(key, 'v', g_getenv(compiler_variables[i]));
    for (size_t i = 0; i < request->template_count; i++)
        add_to_key(key, 't', request->templates[i]);
    for (size_t i = 0; i < build->option_count; i++)
        add_to_key(key, 'o', build->options[i]);
    for (size_t i = 0; i < build->include_count; i++)
        add_folder_to_key(key, 'i', build->include[i]);
    if (build->option_count)
        add_folder_to_key(key, 'w', build->folder);

    const char *chosen = g_getenv("SAMEBITS_CACHE");
    bool own = chosen && *chosen;
    return g_strdup_printf("%s%s/%s.%d", own ? chosen : g_get_user_cache_dir(), own ? "" : "/samebits",
                           sb_digest_text(sb_digest(key->str, key->len)).text, FORMAT);
}

bool sb_cache_load(const char *entry, SbTranslation *result)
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
    g_autoptr(GVariantIter) files = NULL;
    const char *name, *ptx, *path, *digest;
    g_variant_get(stored, "(^&aya(ayay)^&ay)", &name, &files, &ptx);
    if (!g_str_has_suffix(entry, name))
        return false;
    while (g_variant_iter_next(files, "(^&ay^&ay)", &path, &digest)) {
        if (strcmp(digest, sb_cache_file_digest(path).text) != 0) {
            g_ptr_array_set_size(result->files, 0);
            return false;
        }
        if (*digest)
            g_ptr_array_add(result->files, g_strdup(path));
    }
    g_string_assign(result->ptx, ptx);
    /* Eviction goes by this time. */
    utime(entry, NULL);
    return true;
}

/* A file that was saved while the compiler ran may not be what it read. */
static bool unchanged_since(const char *path, int64_t started)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_ctim.tv_sec * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000 < started;
}

/* The user's folders in which the compiler looks for headers, each with a slash at its end. */
static GStrv searched_folders(const SbRequest *request)
{
    const SbBuild *build = request->build;
    GStrv folders = g_new0(char *, build->include_count + 2);
    g_autofree char *own = g_path_get_dirname(request->source);
    for (size_t i = 0; i <= build->include_count; i++) {
        g_autofree char *folder = g_canonicalize_filename(i < build->include_count ? build->include[i] : own, NULL);
        folders[i] = g_strconcat(folder, "/", NULL);
    }
    return folders;
}

/* Adds where else a header that is included as `name` could turn up. False if one did so while the compiler ran. */
static bool add_absent(GVariantBuilder *files, GStrv folders, const char *name, int64_t started)
{
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *path = g_strconcat(*folder, name, NULL);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            g_variant_builder_add(files, "(^ay^ay)", path, "");
        else if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !unchanged_since(path, started))
            return false;
    }
    return true;
}

static bool add_file(GVariantBuilder *files, GStrv folders, const char *path, int64_t started)
{
    g_variant_builder_add(files, "(^ay^ay)", path, sb_cache_file_digest(path).text);
    if (!unchanged_since(path, started))
        return false;
    for (char **folder = folders; *folder; folder++)
        if (g_str_has_prefix(path, *folder) && !add_absent(files, folders, path + strlen(*folder), started))
            return false;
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

void sb_cache_store(const char *entry, const SbRequest *request, const SbTranslation *result, int64_t started)
{
    if (result->untracked)
        return;
    g_auto(GStrv) folders = searched_folders(request);
    g_auto(GVariantBuilder) files;
    g_variant_builder_init(&files, G_VARIANT_TYPE("a(ayay)"));
    for (size_t i = 0; i < result->files->len; i++)
        if (!add_file(&files, folders, result->files->pdata[i], started))
            return;
    g_autofree char *name = g_path_get_basename(entry), *folder = g_path_get_dirname(entry);
    g_autoptr(GVariant) stored = g_variant_ref_sink(g_variant_new("(^aya(ayay)^ay)", name, &files, result->ptx->str));
    g_autoptr(GString) contents = g_string_new_len(g_variant_get_data(stored), (gssize)g_variant_get_size(stored));
    SbDigest checksum = sb_digest(contents->str, contents->len);
    g_string_append_len(contents, (const char *)&checksum, sizeof checksum);

    if (eviction_is_due(contents->len))
        evict(folder);
    if (g_mkdir_with_parents(folder, 0700) == 0)
        g_file_set_contents_full(entry, contents->str, (gssize)contents->len, G_FILE_SET_CONTENTS_CONSISTENT, 0666,
                                 NULL);
}
