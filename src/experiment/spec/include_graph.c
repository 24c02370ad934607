#include "experiment/spec/include_graph.h"

#include <stdlib.h>

typedef struct {
    GPtrArray *names; /* each starts with its " or < */
    bool mentions_kernel;
} Lines;

struct SbIncludeGraph {
    SbPool *pool;
    GRegex *directive;
    GHashTable *lines;      /* by file */
    GHashTable *real_paths; /* by path as joined; NULL where there is no file */
};

SbIncludeGraph *sb_include_graph_new(SbPool *pool)
{
    SbIncludeGraph *graph = SB_NEW(pool, SbIncludeGraph, 1);
    *graph = (SbIncludeGraph){
        pool,
        sb_pool_own(pool,
                    g_regex_new("^(?:\xef\xbb\xbf)?[ \\t]*#[ \\t]*include[ \\t]*([\"<][^\">\\r\\n]+)",
                                G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_OPTIMIZE, 0, NULL),
                    (GDestroyNotify)g_regex_unref),
        sb_pool_own(pool, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref),
        sb_pool_own(pool, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free),
                    (GDestroyNotify)g_hash_table_unref),
    };
    return graph;
}

static const Lines *lines_of(SbIncludeGraph *graph, const char *file)
{
    Lines *lines = g_hash_table_lookup(graph->lines, file);
    if (lines)
        return lines;
    lines = SB_NEW(graph->pool, Lines, 1);
    lines->names = sb_pool_new_list(graph->pool, g_free);
    g_hash_table_insert(graph->lines, (void *)sb_pool_strdup(graph->pool, file), lines);
    g_autofree char *text = NULL;
    if (!g_file_test(file, G_FILE_TEST_IS_REGULAR) || !g_file_get_contents(file, &text, NULL, NULL))
        return lines;
    lines->mentions_kernel = strstr(text, "__global__") != NULL;
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(graph->directive, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(lines->names, g_match_info_fetch(match, 1));
    return lines;
}

static const char *look_in(SbIncludeGraph *graph, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(g_path_is_absolute(name) ? "/" : folder, name, NULL);
    void *real = NULL;
    if (!g_hash_table_lookup_extended(graph->real_paths, path, NULL, &real)) {
        real = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? realpath(path, NULL) : NULL;
        g_hash_table_insert(graph->real_paths, g_steal_pointer(&path), real);
    }
    return real;
}

GPtrArray *sb_included_files(SbIncludeGraph *graph, const char *file, const SbCompileFlags *flags)
{
    GPtrArray *files = g_ptr_array_new();
    const GPtrArray *names = lines_of(graph, file)->names;
    g_autofree char *own_folder = g_path_get_dirname(file);
    for (size_t i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        const char *found = *name == '"' ? look_in(graph, own_folder, name + 1) : NULL;
        for (size_t k = 0; !found && k < flags->include_count; k++)
            found = look_in(graph, flags->include[k], name + 1);
        if (found)
            g_ptr_array_add(files, (void *)found);
    }
    return files;
}

bool sb_include_graph_reaches(SbIncludeGraph *graph, const char *file, const SbCompileFlags *flags, GPtrArray *targets,
                              GHashTable *seen)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (g_ptr_array_add(waiting, (void *)file); waiting->len > 0;) {
        char *next = g_ptr_array_remove_index(waiting, waiting->len - 1);
        if (g_ptr_array_find_with_equal_func(targets, next, g_str_equal, NULL))
            return true;
        if (g_hash_table_add(seen, next))
            g_ptr_array_extend_and_steal(waiting, sb_included_files(graph, next, flags));
    }
    return false;
}

bool sb_file_mentions_kernel(SbIncludeGraph *graph, const char *file)
{
    return lines_of(graph, file)->mentions_kernel;
}
