#include "docs/pages.h"

#include <glob.h>

#include "support/files.h"

void add_page_tests(GTestDataFunc test)
{
    g_autofree char *pattern = source_path("{README,docs/*}.md");
    glob_t found;
    g_assert_cmpint(glob(pattern, GLOB_BRACE, NULL, &found), ==, 0);
    for (char **path = found.gl_pathv; *path; path++)
        g_test_add_data_func_full(strrchr(*path, '/'), g_strdup(*path), test, g_free);
    globfree(&found);
}

char ***find_all(SbPool *pool, const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *all = g_ptr_array_new();
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(all, sb_pool_own(pool, g_match_info_fetch_all(match), (GDestroyNotify)g_strfreev));
    g_ptr_array_add(all, NULL);
    return sb_pool_own(pool, g_ptr_array_free(all, false), g_free);
}
