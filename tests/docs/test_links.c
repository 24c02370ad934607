/* Every link within the manual leads to a file, and to one of its headings if it names one. */
#include "docs/pages.h"

static const char *read_text(SbPool *pool, const char *path)
{
    char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return sb_pool_own(pool, text, g_free);
}

/* GitHub drops a heading's punctuation, and joins its words with hyphens. */
static bool has_heading(SbPool *pool, const char *path, const char *anchor)
{
    for (char ***heading = find_all(pool, "^#+ (.*)", read_text(pool, path)); *heading; heading++) {
        g_autoptr(GString) name = g_string_new(NULL);
        for (const char *c = (*heading)[1]; *c; c++)
            if (g_ascii_isalnum(*c) || strchr(" -_", *c))
                g_string_append_c(name, *c == ' ' ? '-' : g_ascii_tolower(*c));
        if (strcmp(name->str, anchor) == 0)
            return true;
    }
    return false;
}

static void links_lead_somewhere(const void *page)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autofree char *folder = g_path_get_dirname(page);
    /* Blocks of code are skipped, since `kernel[grid](x)` is no link. */
    const char *pattern = "^```(?s:.*?)^```(*SKIP)(*FAIL)|\\]\\(([^):#\\s]*)#?([^):\\s]*)\\)";
    for (char ***link = find_all(pool, pattern, read_text(pool, page)); *link; link++) {
        const char *file = (*link)[1], *anchor = (*link)[2];
        const char *path = *file ? sb_pool_printf(pool, "%s/%s", folder, file) : page;
        if (!g_file_test(path, G_FILE_TEST_EXISTS) || (*anchor && !has_heading(pool, path, anchor)))
            g_error("%s: the link %s leads nowhere", (const char *)page, (*link)[0] + 1);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_page_tests(links_lead_somewhere);
    return g_test_run();
}
