#include "result/store/store.h"
#include "support/project.h"

static const char *format_1(Project *project)
{
    g_autofree char *path = source_path("tests/released/0.1.0/results/format-1.json");
    return scratch_write(project->scratch, "old.json", project_text(project, path), -1);
}

static void a_format_1_result_opens_and_keeps_its_verdicts(void)
{
    g_autoptr(Project) project = project_new();
    const SbResult *stored = project_result(project, format_1(project));
    samebits(project, 1, "report old.json --json new.json --html a.html --junit a.xml --sarif a.sarif --markdown a.md");
    const SbResult *judged = project_result(project, "new.json");
    const SbVerdict verdicts[] = {SB_VERDICT_ERROR, SB_VERDICT_RACY, SB_VERDICT_WITHIN_TOLERANCE,
                                  SB_VERDICT_WITHIN_TOLERANCE};
    g_assert_cmpuint(judged->kernel_count, ==, G_N_ELEMENTS(verdicts));
    for (size_t i = 0; i < G_N_ELEMENTS(verdicts); i++) {
        g_assert_cmpint(stored->kernels[i].verdict, ==, verdicts[i]);
        g_assert_cmpint(judged->kernels[i].verdict, ==, verdicts[i]);
    }
    g_assert_cmpstr(judged->kernels[3].findings.items[0].replay, ==, stored->kernels[3].findings.items[0].replay);
    const char *const files[] = {"a.html", "a.xml", "a.sarif", "a.md"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        assert_contains(project_text(project, files[i]), "data-race");
    assert_contains(samebits(project, 0, "diff old.json new.json")->out, "4 unchanged");
}

static void a_byte_order_mark_and_crlf_change_nothing(void)
{
    g_autoptr(Project) project = project_new();
    const char *clean = samebits(project, 1, "report %s", format_1(project))->out;
    project_edit(project, "old.json", ",\"cells\":", ",\r\n\"cells\":");
    scratch_write(project->scratch, "old.json",
                  sb_pool_printf(project->pool, "\xef\xbb\xbf%s", project_text(project, "old.json")), -1);
    g_assert_cmpstr(samebits(project, 1, "report old.json")->out, ==, clean);
}

static void what_is_no_result_is_refused_with_the_reason(void)
{
    static const char *const cases[][3] = {
        {"\"format\":1", "\"format\":2", "newer samebits"},
        {"\"variant\":", "\"other\":", "kernels: item 0: it has no experiment, variant or backend"},
        {"\"cell\":0", "\"cell\":99", "names a cell that is not there"},
        {"\"samebits\":", "\"other\":", "no version of samebits"},
        {"\"cause\":\"assert\"", "\"cause\":\"unexplained\"", "nothing ran, and no finding says why"},
        {"\"digests\":", "\"other\":", "digests are missing"},
        {"]}\n", "", "bad.json:1: is not a samebits result"},
    };
    g_autoptr(Project) project = project_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        scratch_write(project->scratch, "bad.json", project_text(project, format_1(project)), -1);
        project_edit(project, "bad.json", cases[i][0], cases[i][1]);
        assert_contains(samebits(project, 2, "report bad.json --json old.json")->err, cases[i][2]);
        g_assert_cmpuint(project_result(project, "old.json")->kernel_count, ==, 4);
    }
    scratch_write(project->scratch, "utf-16.json", "\xff\xfe{\0}\0", 6);
    assert_contains(samebits(project, 2, "report utf-16.json")->err, "save the file as UTF-8");
    assert_contains(samebits(project, 2, "report .")->err, "directory");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_format_1_result_opens_and_keeps_its_verdicts);
    ADD_TEST(a_byte_order_mark_and_crlf_change_nothing);
    ADD_TEST(what_is_no_result_is_refused_with_the_reason);
    return g_test_run();
}
