/* An entry is named for the request and the source's contents. It holds a checksum, the digest of every file that the
 * compiler read, and the PTX; it counts only while all those digests still hold. */
#include <sys/stat.h>

#include "compile/translate.h"

#define ENTRY_TYPE "(a(ayay)ay)"

/* Raise it when the PTX for one request changes, as it does with the wrapper or a shim. */
enum { FORMAT = 2 };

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
    const char *ptx, *path, *digest;
    g_variant_get(stored, "(a(ayay)^&ay)", &files, &ptx);
    while (g_variant_iter_next(files, "(^&ay^&ay)", &path, &digest)) {
        if (strcmp(digest, sb_cache_file_digest(path).text) != 0) {
            g_ptr_array_set_size(result->files, 0);
            return false;
        }
        g_ptr_array_add(result->files, g_strdup(path));
    }
    g_string_assign(result->ptx, ptx);
    return true;
}

/* A file that was saved while the compiler ran may not be what it read. */
static bool unchanged_since(const char *path, int64_t started)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_ctim.tv_sec * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000 < started;
}

void sb_cache_store(const char *entry, const SbTranslation *result, int64_t started)
{
    if (result->untracked)
        return;
    g_auto(GVariantBuilder) files;
    g_variant_builder_init(&files, G_VARIANT_TYPE("a(ayay)"));
    for (size_t i = 0; i < result->files->len; i++) {
        const char *path = result->files->pdata[i];
        g_variant_builder_add(&files, "(^ay^ay)", path, sb_cache_file_digest(path).text);
        if (!unchanged_since(path, started))
            return;
    }
    g_autoptr(GVariant) stored = g_variant_ref_sink(g_variant_new("(a(ayay)^ay)", &files, result->ptx->str));
    g_autoptr(GString) contents = g_string_new_len(g_variant_get_data(stored), (gssize)g_variant_get_size(stored));
    SbDigest checksum = sb_digest(contents->str, contents->len);
    g_string_append_len(contents, (const char *)&checksum, sizeof checksum);

    g_autofree char *folder = g_path_get_dirname(entry);
    if (g_mkdir_with_parents(folder, 0700) == 0)
        g_file_set_contents_full(entry, contents->str, (gssize)contents->len, G_FILE_SET_CONTENTS_CONSISTENT, 0666,
                                 NULL);
}
