/* The rules of docs/architecture.md that the compiler does not enforce. */
#include <glob.h>

#include "base/pool.h"
#include "support/command.h"

typedef struct {
    const char *path; /* below src/ */
    const char *text;
} Source;

static GArray *read_sources(SbPool *pool)
{
    g_autofree char *root = source_path("src/"),
                    *pattern = g_strconcat(root, "{*,*/*,*/*/*,*/*/*/*}/*.{c,h,cu,cuh}", NULL);
    glob_t found;
    g_assert_cmpint(glob(pattern, GLOB_BRACE, NULL, &found), ==, 0);
    GArray *sources = sb_pool_own(pool, g_array_new(false, false, sizeof(Source)), (GDestroyNotify)g_array_unref);
    for (char **path = found.gl_pathv; *path; path++) {
        char *text = NULL;
        g_assert_true(g_file_get_contents(*path, &text, NULL, NULL));
        Source source = {sb_pool_strdup(pool, *path + strlen(root)), sb_pool_own(pool, text, g_free)};
        g_array_append_val(sources, source);
    }
    globfree(&found);
    return sources;
}

/* The first group of each match. */
static GPtrArray *matches(SbPool *pool, const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *all = sb_pool_own(pool, g_ptr_array_new_with_free_func(g_free), (GDestroyNotify)g_ptr_array_unref);
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(all, g_match_info_fetch(match, 1));
    return all;
}

static void complain(const char *what, const char *first, const char *second)
{
    g_test_message("%s: %s and %s", what, first, second);
    g_test_fail();
}

/* `known` is a name that the pattern must find, so that a pattern that has stopped matching fails. */
static void assert_defined_once(const char *pattern, const char *known)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GHashTable) homes = g_hash_table_new(g_str_hash, g_str_equal);
    const GArray *sources = read_sources(pool);
    for (unsigned i = 0; i < sources->len; i++) {
        const Source *source = &g_array_index(sources, Source, i);
        const GPtrArray *names = matches(pool, pattern, source->text);
        for (unsigned j = 0; j < names->len; j++) {
            const char *home = g_hash_table_lookup(homes, names->pdata[j]);
            if (home && home != source->path)
                complain(names->pdata[j], home, source->path);
            g_hash_table_insert(homes, names->pdata[j], (char *)source->path);
        }
    }
    g_assert_true(g_hash_table_contains(homes, known));
}

/* A type without the prefix is private to one .c file. "typedef struct X X;" only declares X. */
static void no_type_is_defined_twice(void)
{
    assert_defined_once("^(?|\\} (Sb\\w+);|struct (Sb\\w+) \\{|typedef (?!struct \\w+ \\w+;).*[ *](Sb\\w+);)",
                        "SbPool");
}

static void no_function_is_defined_twice(void)
{
    assert_defined_once("^\\w[^\\n(]*\\b(sb_\\w+)\\([^;{]*\\)\\n\\{", "sb_pool_new");
}

/* A .c file and its header are one node. */
static const char *node_of(SbPool *pool, const char *path)
{
    bool paired = g_str_has_suffix(path, ".c") || g_str_has_suffix(path, ".h");
    return paired ? sb_pool_printf(pool, "%.*s", (int)strlen(path) - 2, path) : path;
}

static const char *included_path(SbPool *pool, const char *includer, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(includer);
    const char *beside = sb_pool_printf(pool, "%s/%s", folder, name);
    g_autofree char *whole = source_path(sb_pool_printf(pool, "src/%s", beside));
    return g_file_test(whole, G_FILE_TEST_EXISTS) ? beside : name;
}

/* A depth-first search. `edges` loses each node when it is entered, and `path` holds those that are not yet left. */
static void visit(GHashTable *edges, GHashTable *path, const char *node)
{
    const GPtrArray *targets = g_hash_table_lookup(edges, node);
    if (!targets)
        return;
    g_hash_table_remove(edges, node);
    g_hash_table_add(path, (char *)node);
    for (unsigned i = 0; i < targets->len; i++)
        if (g_hash_table_contains(path, targets->pdata[i]))
            complain("a circle of includes runs through", node, targets->pdata[i]);
        else
            visit(edges, path, targets->pdata[i]);
    g_hash_table_remove(path, node);
}

static void includes_form_no_circle(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GHashTable) edges = g_hash_table_new(g_str_hash, g_str_equal),
                          path = g_hash_table_new(g_str_hash, g_str_equal);
    const GArray *sources = read_sources(pool);
    for (unsigned i = 0; i < sources->len; i++) {
        const Source *source = &g_array_index(sources, Source, i);
        const char *node = node_of(pool, source->path);
        GPtrArray *targets = g_hash_table_lookup(edges, node);
        if (!targets) {
            targets = sb_pool_own(pool, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
            g_hash_table_insert(edges, (char *)node, targets);
        }
        const GPtrArray *names = matches(pool, "^#include \"(.*)\"", source->text);
        for (unsigned j = 0; j < names->len; j++) {
            const char *target = node_of(pool, included_path(pool, source->path, names->pdata[j]));
            if (strcmp(target, node) != 0)
                g_ptr_array_add(targets, (char *)target);
        }
    }
    const GPtrArray *of_main = g_hash_table_lookup(edges, "cli/main");
    g_assert_cmpuint(of_main->len, >, 0);
    for (unsigned i = 0; i < sources->len; i++)
        visit(edges, path, node_of(pool, g_array_index(sources, Source, i).path));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    ADD_TEST(no_type_is_defined_twice);
    ADD_TEST(no_function_is_defined_twice);
    ADD_TEST(includes_form_no_circle);
    return g_test_run();
}
