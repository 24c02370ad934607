#include "experiment/spec/compile_commands.h"

#include <glob.h>
#include <jansson.h>
#include <stdlib.h>

#include "experiment/spec/files.h"
#include "experiment/spec/include_graph.h"

#define FILE_NAME "compile_commands.json"

enum { LARGEST_FILE = 1 << 28, MOST_LISTED = 8 };

typedef struct {
    const json_t *json;
    const char *directory, *file; /* absolute; `file` without links */
    SbCompileFlags flags;         /* this and the rest are set by `read_flags` */
    const char *key;              /* the same for the same flags */
} Entry;

typedef struct {
    SbPool *pool;
    const SbCommandChoice *choice;
    const char *path, *source; /* `source` is the real path of the file whose flags are wanted */
    Entry *entries;
    size_t count;
    SbIncludeGraph *includes;
    GPtrArray *found; /* entries with different flags */
    GError **error;
} Search;

static const char *real_path(SbPool *pool, const char *folder, const char *path)
{
    g_autofree char *joined = g_build_filename(g_path_is_absolute(path) ? "/" : folder, path, NULL);
    char *real = realpath(joined, NULL);
    return real ? sb_pool_own(pool, real, free) : sb_pool_own(pool, g_canonicalize_filename(joined, NULL), g_free);
}

static const char *text_of(const json_t *entry, const char *key)
{
    return json_string_value(json_object_get(entry, key));
}

static void free_json(void *json)
{
    json_decref(json);
}

static bool load(Search *search)
{
    g_autoptr(GBytes) bytes = sb_file_read(search->path, search->choice->file.at, LARGEST_FILE, search->error);
    if (!bytes)
        return false;
    const char *text = g_bytes_get_size(bytes) ? g_bytes_get_data(bytes, NULL) : "";
    size_t mark = g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    json_error_t problem;
    json_t *list =
        sb_pool_own(search->pool, json_loadb(text + mark, g_bytes_get_size(bytes) - mark, 0, &problem), free_json);
    if (!json_is_array(list))
        return sb_fail(search->error, (SbLocation){search->path, list ? 1 : MAX(problem.line, 1)},
                       "this is no JSON list of compile commands%s%s", list ? "" : ": ", list ? "" : problem.text);
    g_autofree char *folder = g_path_get_dirname(search->path);
    search->entries = SB_NEW(search->pool, Entry, json_array_size(list));
    for (search->count = 0; search->count < json_array_size(list); search->count++) {
        const json_t *json = json_array_get(list, search->count);
        const char *directory = text_of(json, "directory"), *file = text_of(json, "file");
        if (!directory || !file || !(text_of(json, "command") || json_is_array(json_object_get(json, "arguments"))))
            return sb_fail(search->error, search->choice->file.at,
                           "entry %zu of %s needs a directory, a file, and a command or arguments", search->count + 1,
                           search->path);
        directory = real_path(search->pool, folder, directory);
        search->entries[search->count] = (Entry){json, directory, .file = real_path(search->pool, directory, file)};
    }
    return true;
}

/* NULL if it is malformed. */
static GStrv words_of(const Entry *entry)
{
    const json_t *arguments = json_object_get(entry->json, "arguments");
    GStrv words = NULL;
    if (!json_is_array(arguments))
        return g_shell_parse_argv(text_of(entry->json, "command"), NULL, &words, NULL) ? words : NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(arguments); i++) {
        if (!json_is_string(json_array_get(arguments, i)))
            return NULL;
        g_strv_builder_add(builder, json_string_value(json_array_get(arguments, i)));
    }
    return g_strv_builder_end(builder);
}

/* Leaves `key` NULL for a command that is not to be used. Bear also records the stages that a compiler starts. */
static bool read_flags(const Search *search, Entry *entry, GError **error)
{
    g_auto(GStrv) words = words_of(entry);
    SbCompileFlags *flags = &entry->flags;
    if (!words)
        return sb_fail(error, search->choice->file.at, "the command in entry %td of %s cannot be split into words",
                       entry - search->entries + 1, search->path);
    if (g_strv_contains((const char *const *)words, "-cc1") || g_strv_contains((const char *const *)words, "-E"))
        return true;
    *flags = (SbCompileFlags){0};
    *SB_APPEND(search->pool, flags->files, flags->file_count) = search->path;
    if (!sb_compile_flags_read(search->pool, (const char *const *)words, entry->directory, search->choice->file.at,
                               flags, error))
        return false;
    const char *output = text_of(entry->json, "output") ? text_of(entry->json, "output") : flags->output;
    flags->output = real_path(search->pool, entry->directory, output ? output : ".");
    if (search->choice->output && !strstr(flags->output, search->choice->output))
        return true;
    GString *key = g_string_new(NULL);
    for (size_t i = 0; i < flags->option_count + flags->include_count; i++)
        g_string_append_printf(key, "%s\n",
                               i < flags->option_count ? flags->options[i] : flags->include[i - flags->option_count]);
    entry->key = sb_pool_own(search->pool, g_string_free(key, false), g_free);
    return true;
}

static bool is_found(const Search *search, const Entry *entry)
{
    for (size_t i = 0; i < search->found->len; i++)
        if (strcmp(((const Entry *)search->found->pdata[i])->key, entry->key) == 0)
            return true;
    return false;
}

/* How a command bears on the source, best first. */
typedef enum {
    COMPILES_IT,
    COMPILES_IT_FOR_HOST,
    INCLUDES_IT,
    INCLUDED_BY_IT,
    SHARES_KERNELS,
    RELATION_COUNT
} Relation;

static bool is_related(const Search *search, const Entry *entry, Relation relation, GHashTable *seen)
{
    if (entry->flags.is_cuda == (relation == COMPILES_IT_FOR_HOST))
        return false;
    if (relation < INCLUDES_IT)
        return strcmp(entry->file, search->source) == 0;
    g_autoptr(GPtrArray) targets = relation == INCLUDES_IT
                                       ? g_ptr_array_new()
                                       : sb_included_files(search->includes, search->source, &entry->flags);
    if (relation == INCLUDED_BY_IT)
        return g_ptr_array_find_with_equal_func(targets, entry->file, g_str_equal, NULL);
    for (size_t i = targets->len; i-- > 0;)
        if (!sb_file_mentions_kernel(search->includes, targets->pdata[i]))
            g_ptr_array_remove_index(targets, i);
    if (relation == INCLUDES_IT)
        g_ptr_array_add(targets, (void *)search->source);
    return targets->len > 0 && sb_include_graph_reaches(search->includes, entry->file, &entry->flags, targets, seen);
}

/* Commands with the same flags find the same headers, so a header that led nowhere for one is not followed again. */
static void collect(const Search *search, Relation relation)
{
    g_autoptr(GHashTable) seen_by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref);
    for (Entry *entry = search->entries; entry < search->entries + search->count; entry++) {
        if (!entry->key || is_found(search, entry))
            continue;
        if (!g_hash_table_contains(seen_by_key, entry->key))
            g_hash_table_insert(seen_by_key, (void *)entry->key, g_hash_table_new(g_str_hash, g_str_equal));
        if (is_related(search, entry, relation, g_hash_table_lookup(seen_by_key, entry->key)))
            g_ptr_array_add(search->found, entry);
    }
}

/* Fills `found`. A fault in another file's command only leaves that command out. */
static bool search_for(Search *search, const char *source)
{
    const SbCommandChoice *choice = search->choice;
    search->path = g_file_test(choice->file.path, G_FILE_TEST_IS_DIR)
                       ? sb_file_resolve(search->pool, choice->file.path, FILE_NAME)
                       : choice->file.path;
    search->source = real_path(search->pool, ".", choice->like ? choice->like : source);
    search->includes = sb_include_graph_new(search->pool);
    search->found = sb_pool_new_list(search->pool, NULL);
    if (!load(search))
        return false;
    for (Relation relation = 0; relation < RELATION_COUNT && search->found->len == 0; relation++) {
        for (Entry *entry = search->entries; entry < search->entries + search->count; entry++) {
            bool is_own = strcmp(entry->file, search->source) == 0;
            if (relation == COMPILES_IT && is_own && !read_flags(search, entry, search->error))
                return false;
            if (relation == INCLUDES_IT && !is_own)
                read_flags(search, entry, NULL);
        }
        collect(search, relation);
    }
    return true;
}

static const char *shown(const Search *search, const char *path)
{
    return sb_file_resolve(search->pool, ".", path);
}

static void fail_missing(const Search *search)
{
    const char *name = strrchr(search->source, '/'), *advice = "";
    for (const Entry *entry = search->entries; entry < search->entries + search->count; entry++)
        if (g_str_has_suffix(entry->file, name) && !g_file_test(entry->file, G_FILE_TEST_EXISTS))
            advice = sb_pool_printf(search->pool, "it has one for %s, which does not exist, so generate it again; or ",
                                    entry->file);
    if (search->choice->output)
        sb_error_set(search->error, search->choice->file.at, "%s has no command for %s with '%s' in its output's path",
                     search->path, shown(search, search->source), search->choice->output);
    else
        sb_error_set(search->error, search->choice->file.at,
                     "%s has no command for %s, nor for a file that includes it or its kernels; %sname a file with "
                     "the same flags: compile_commands: {file: ..., like: FILE}",
                     search->path, shown(search, search->source), advice);
}

static void fail_ambiguous(const Search *search)
{
    g_autoptr(GString) list = g_string_new(NULL);
    const Entry *first = search->found->pdata[0];
    bool is_one_file = true;
    for (size_t i = 0; i < search->found->len; i++) {
        const Entry *entry = search->found->pdata[i];
        is_one_file &= strcmp(entry->file, first->file) == 0;
        if (i < MOST_LISTED)
            g_string_append_printf(list, "\n    %s, with the output %s", shown(search, entry->file),
                                   shown(search, entry->flags.output));
    }
    sb_error_set(search->error, search->choice->file.at,
                 "%s has %u commands with different flags for %s; choose one with compile_commands: {file: ..., %s}%s",
                 search->path, search->found->len, shown(search, search->source),
                 is_one_file ? "output: PART OF ITS PATH" : "like: FILE", list->str);
}

const SbCompileFlags *sb_compile_commands_flags(SbPool *pool, const SbCommandChoice *choice, const char *source,
                                                GError **error)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    Search search = {.pool = scratch, .choice = choice, .error = error};
    if (!search_for(&search, source))
        return NULL;
    if (search.found->len != 1) {
        (search.found->len ? fail_ambiguous : fail_missing)(&search);
        return NULL;
    }
    /* Only this entry outlives the search, so it is read again into the caller's pool. */
    Entry *entry = search.found->pdata[0];
    search.pool = pool;
    search.path = sb_pool_strdup(pool, search.path);
    return read_flags(&search, entry, error) ? sb_pool_own(pool, g_memdup2(&entry->flags, sizeof entry->flags), g_free)
                                             : NULL;
}

static bool try_file(SbPool *pool, const char *path, const char *source, SbCommandChoice *choice)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    *choice = (SbCommandChoice){.file.path = sb_file_resolve(pool, ".", path)};
    Search search = {.pool = scratch, .choice = choice};
    if (!search_for(&search, source) || search.found->len == 0)
        return false;
    const Entry *first = search.found->pdata[0];
    if (search.found->len > 1 && strcmp(first->file, search.source) != 0) {
        choice->like = sb_file_resolve(pool, ".", first->file);
        if (!search_for(&search, source))
            return false;
    }
    if (search.found->len > 1) {
        bool is_below = g_str_has_prefix(first->flags.output, sb_pool_printf(scratch, "%s/", first->directory));
        choice->output = sb_pool_strdup(pool, first->flags.output + (is_below ? strlen(first->directory) + 1 : 0));
    }
    return true;
}

static bool try_folder(SbPool *pool, const char *folder, const char *source, SbCommandChoice *choice)
{
    static const char *const places[] = {".", "build", "*[Bb]uild*", "out", "*[Bb]uild*/*", "out/*", "out/build/*"};
    g_autoptr(GRegex) special = g_regex_new("[][*?\\\\]", G_REGEX_RAW, 0, NULL);
    g_autofree char *escaped = g_regex_replace(special, folder, -1, 0, "\\\\\\0", 0, NULL);
    bool is_found = false;
    for (size_t i = 0; !is_found && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *pattern = g_build_filename(escaped, places[i], FILE_NAME, NULL);
        glob_t paths = {0};
        glob(pattern, 0, NULL, &paths);
        for (size_t k = 0; !is_found && k < paths.gl_pathc; k++)
            is_found = try_file(pool, paths.gl_pathv[k], source, choice);
        globfree(&paths);
    }
    return is_found;
}

bool sb_compile_commands_find(SbPool *pool, const char *source, SbCommandChoice *choice)
{
    const char *folder = sb_pool_own(pool, g_path_get_dirname(source), g_free);
    for (;; folder = sb_file_resolve(pool, folder, "..")) {
        /* What lies in these may be anybody's. */
        const char *real = real_path(pool, ".", folder);
        if (strcmp(real, "/") == 0 || strcmp(real, g_get_tmp_dir()) == 0) {
            *choice = (SbCommandChoice){0};
            return false;
        }
        if (try_folder(pool, folder, source, choice))
            return true;
    }
}
