/* The HTML report as headless Chromium parses it. */
#include "report/formats.h"
#include "sample.h"
#include "support/command.h"

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (const char *next = strstr(text, part); next; next = strstr(next + 1, part))
        count++;
    return count;
}

static void a_kernel_named_script_stays_text(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *html = sb_report_html(sample_result(pool, awkward_text));
    g_autofree char *uri = g_filename_to_uri(scratch_write(scratch, "report.html", html, -1), NULL, NULL);
    const char *profile = sb_pool_printf(pool, "--user-data-dir=%s", scratch_path(scratch, "profile"));
    /* Its sandbox does not start as root, and the page is our own. */
    g_autofree char *page = tool_output((const char *[]){
        "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
        "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", profile, "--dump-dom", uri, NULL});

    assert_contains(page, "<h1>2 of 4 variants passed, but some of the job could not be done; 1 wrote no output</h1>");
    assert_contains(page, "<h3><span>&lt;script&gt;alert(1)&lt;/script&gt; \"'&amp; ]]&gt; |");
    g_assert_cmpuint(count_of(page, "<script"), ==, 0);
    /* Each card ends where it should, and the parser moved nothing out of a table. */
    g_assert_cmpuint(count_of(page, "</dl></details></article>"), ==, 4);
    g_assert_cmpuint(count_of(page, "</h4><table class=\"grid\">"), ==, 4);
    g_assert_cmpuint(count_of(page, "</path></svg>"), ==, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autofree char *chromium = g_find_program_in_path("chromium");
    if (!chromium)
        return EXIT_SKIPPED;
    ADD_TEST(a_kernel_named_script_stays_text);
    return g_test_run();
}
