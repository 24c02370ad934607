/* What a job that runs every night needs of waivers and of its history. */
#include "support/project.h"

static void an_unsupported_variant_can_be_waived_but_is_not_called_passed(void)
{
    g_autoptr(Project) project = project_new();
    project_edit(project, "sum.cu", "__syncthreads();",
                 "asm volatile(\"pmevent.mask 1; istypep.texref %0, %0;\" :: \"r\"(1));");
    samebits(project, 2, "run sum.yaml --backend sim");
    project_edit(project, "sum.yaml", "reverse: {",
                 "reverse: {allow: [{cause: unsupported, reason: checked on a GPU}], ");
    const Command *run = samebits(project, 0, "run sum.yaml --backend sim --json r.json --junit r.xml --sarif r.sarif");
    assert_contains(run->out, "checked on a GPU");
    assert_contains(run->out, "2 of 3 variants passed and 1 skipped as unsupported");
    assert_contains(project_text(project, "r.xml"), "<skipped message=\"checked on a GPU\"/>");
    assert_contains(project_text(project, "r.sarif"), "\"executionSuccessful\": true");
    g_assert_cmpint(project_variant(project, "r.json", "reverse")->verdict, ==, SB_VERDICT_ERROR);
    samebits(project, 0, "report r.json");
    samebits(project, 2, "run sum.yaml --backend sim --variant reverse");
}

static void add_night(Project *project, int status, const char *date)
{
    samebits(project, status, "run sum.yaml --backend sim --json %s.json", date);
    const char *path = sb_pool_printf(project->pool, "%s.json", date);
    for (size_t i = 0; i < 3; i++) {
        const char *finished = project_result(project, path)->kernels[i].provenance.finished;
        if (!g_str_has_prefix(finished, date))
            project_edit(project, path, finished, sb_pool_printf(project->pool, "%sT02:00:00Z", date));
    }
}

static void a_history_tells_new_failures_from_old_ones(void)
{
    g_autoptr(Project) project = project_new();
    add_night(project, 0, "2001-01-01");
    project_edit(project, "sum.cu", "__syncthreads();", "");
    add_night(project, 1, "2001-01-02");
    project_edit(project, "sum.cu", "y[i] = x[i] * 3.0f", "y[i / 2] = x[i] * 3.0f");
    add_night(project, 1, "2001-01-03");
    samebits(project, 1, "report 2001-01-01.json 2001-01-02.json 2001-01-03.json --html h.html --markdown h.md");
    const char *page = project_text(project, "h.html"), *summary = project_text(project, "h.md");
    g_assert_true(g_regex_match_simple("New failures</h2><ul><li><a [^>]*>sum/scale</a>[^<]*</li></ul>", page, 0, 0));
    g_assert_true(
        g_regex_match_simple("Still failing</h2><ul><li><a [^>]*>sum/reverse<.*since 2001-01-02", page, 0, 0));
    assert_contains(summary, "### New failure: sum/scale");
    assert_contains(summary, "### Still failing\n\n- sum/reverse, since 2001-01-02");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(an_unsupported_variant_can_be_waived_but_is_not_called_passed);
    ADD_TEST(a_history_tells_new_failures_from_old_ones);
    return g_test_run();
}
