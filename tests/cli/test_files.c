/* No command damages a file that it reads, or that it cannot understand. */
#include <glib/gstdio.h>
#include <unistd.h>

#include "support/project.h"

#define RUN "run sum.yaml --backend sim --variant scale "

static void assert_refused_and_kept(Project *project, const char *path, const char *line)
{
    const char *before = project_text(project, path);
    const Command *command = samebits(project, 2, "%s", line);
    g_assert_cmpstr(project_text(project, path), ==, before);
    g_assert_null(strstr(command->out, "bitwise-reproducible"));
}

static void an_input_is_no_output_by_any_path(void)
{
    g_autoptr(Project) project = project_new();
    scratch_write(project->scratch, "empty.h", "", -1);
    project_edit(project, "sum.cu", "__global__ void scale", "#include \"empty.h\"\n__global__ void scale");
    scratch_write(project->scratch, "other.yaml", project_text(project, "sum.yaml"), -1);
    g_assert_cmpint(symlink("sum.cu", "soft"), ==, 0);
    g_assert_cmpint(link("sum.cu", "hard"), ==, 0);
    assert_refused_and_kept(project, "other.yaml", "run --backend sim --json other.yaml sum.yaml");
    assert_refused_and_kept(project, "sum.yaml", RUN "--junit ./sum.yaml");
    assert_refused_and_kept(project, "sum.cu", RUN "--html sum.cu");
    assert_refused_and_kept(project, "sum.cu", RUN "--sarif soft");
    assert_refused_and_kept(project, "hard", RUN "--markdown hard");
    assert_refused_and_kept(project, "empty.h", RUN "--html empty.h");
}

static void two_reports_do_not_share_a_file(void)
{
    g_autoptr(Project) project = project_new();
    assert_contains(samebits(project, 2, RUN "--json out --html ./out")->err, "both --json and --html");
    g_assert_false(g_file_test("out", G_FILE_TEST_EXISTS));
    samebits(project, 0, RUN "--json /dev/null --html /dev/null");
}

static void each_report_replaces_its_own_kind(void)
{
    g_autoptr(Project) project = project_new();
    for (int night = 0; night < 2; night++)
        samebits(project, 0, RUN "--json r.json --html r.html --junit r.xml --sarif r.sarif --markdown r.md");
    assert_refused_and_kept(project, "r.json", "report r.json --html r.json");
}

static void a_history_that_was_not_read_whole_is_kept(void)
{
    g_autoptr(Project) project = project_new();
    samebits(project, 0, RUN "--json tonight.json");
    const char *whole = project_text(project, "tonight.json");
    const char *update = "report history.json tonight.json --json history.json";
    scratch_write(project->scratch, "history.json", whole, (ssize_t)strlen(whole) / 2);
    assert_refused_and_kept(project, "history.json", update);
    scratch_write(project->scratch, "history.json", whole, -1);
    samebits(project, 0, "%s", update);
    project_edit(project, "history.json", "\"format\":1", "\"format\":99");
    assert_refused_and_kept(project, "history.json", update);
}

static void a_baseline_is_updated_only_by_a_job_that_gave_something(void)
{
    g_autoptr(Project) project = project_new();
    samebits(project, 0, RUN "--json good.json");
    assert_refused_and_kept(project, "good.json", "run typo.yaml --backend sim --baseline good.json --json good.json");
    samebits(project, 0, "run sum.yaml --backend sim --baseline good.json --json good.json");
    g_assert_cmpuint(project_result(project, "good.json")->kernel_count, ==, 3);
    project_edit(project, "sum.cu", "3.0f", "3.0f +");
    const char *before = project_text(project, "good.json");
    samebits(project, 2, "run sum.yaml --backend sim --baseline good.json --json good.json");
    g_assert_cmpstr(project_text(project, "good.json"), ==, before);
}

static void saved_arrays_of_two_variants_have_two_names(void)
{
    g_autoptr(Project) project = project_new();
    project_edit(project, "sum.yaml", "  atomic:", "  a/b: &a");
    project_edit(project, "sum.yaml", "  reverse:", "  a_b: *a\n  reverse:");
    samebits(project, 0, "run sum.yaml --backend sim --variant a/b --save one");
    samebits(project, 0, "run sum.yaml --backend sim --variant a/b --variant a_b --save both");
    g_assert_cmpuint(count_files("one", ".npy"), >, 0);
    g_assert_cmpuint(count_files("both", ".npy"), ==, 2 * count_files("one", ".npy"));
}

static void a_rewritten_file_keeps_its_mode(void)
{
    g_autoptr(Project) project = project_new();
    samebits(project, 0, RUN "--json r.json");
    g_assert_cmpint(g_chmod("r.json", 0600), ==, 0);
    samebits(project, 0, RUN "--json r.json");
    GStatBuf status;
    g_assert_cmpint(g_stat("r.json", &status), ==, 0);
    g_assert_cmpuint(status.st_mode & 0777, ==, 0600);
}

static void a_dash_is_the_standard_output(void)
{
    g_autoptr(Project) project = project_new();
    const Command *run = samebits(project, 0, RUN "--json -");
    g_assert_false(g_file_test("-", G_FILE_TEST_EXISTS));
    scratch_write(project->scratch, "piped.json", run->out, -1);
    g_assert_true(project_variant(project, "piped.json", "scale")->passed);
    assert_contains(run->err, "1 of 1 variant passed");
    samebits(project, 2, RUN "--json - --html -");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(an_input_is_no_output_by_any_path);
    ADD_TEST(two_reports_do_not_share_a_file);
    ADD_TEST(each_report_replaces_its_own_kind);
    ADD_TEST(a_history_that_was_not_read_whole_is_kept);
    ADD_TEST(a_baseline_is_updated_only_by_a_job_that_gave_something);
    ADD_TEST(saved_arrays_of_two_variants_have_two_names);
    ADD_TEST(a_rewritten_file_keeps_its_mode);
    ADD_TEST(a_dash_is_the_standard_output);
    return g_test_run();
}
