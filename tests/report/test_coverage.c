/* What a run says of the lines that it never reached, of outputs that it never wrote, and of the blocks that it used.
 */
#include "result/store/store.h"
#include "support/project.h"

#define RUN "run some.yaml --backend sim "
#define REPORTS "--json r.json --html r.html --junit r.xml --markdown r.md --sarif r.sarif"

static const char KERNEL[] = "__global__ void __launch_bounds__(128) some(const float *x, float *y, int n)\n"
                             "{\n"
                             "    if (threadIdx.x >= n) return;\n"
                             "    y[threadIdx.x] = x[threadIdx.x];\n"
                             "    if (threadIdx.x == 70)\n"
                             "        y[128] = x[0] < 1;\n"
                             "}\n";

static Project *project_with_kernel(const char *rest)
{
    Project *project = project_new();
    scratch_write(project->scratch, "some.cu", KERNEL, -1);
    scratch_write(project->scratch, "some.yaml",
                  sb_pool_printf(project->pool,
                                 "source: some.cu\ncompiler: nvrtc\nparams: {n: 128}\nruns: 2\ncontract: none\n"
                                 "buffers: {x: {type: f32, count: 128, init: normal}, y: {type: f32, count: 129, init: "
                                 "0, output: true}}\n%s",
                                 rest),
                  -1);
    return project;
}

#define LAUNCH "blocks: 64\nlaunch: {kernel: some, grid: 1, args: [x, y, n]}\n"

static void assert_all_reports_say(Project *project, const Command *run, const char *part)
{
    static const char *const files[] = {"r.html", "r.xml", "r.md", "r.sarif"};
    assert_contains(run->out, part);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        assert_contains(project_text(project, files[i]), part);
}

static void lines_that_never_ran_are_counted_and_shown(void)
{
    g_autoptr(Project) project = project_with_kernel(LAUNCH);
    const Command *run = samebits(project, 0, RUN REPORTS);
    assert_all_reports_say(project, run, "1 of 2 lines that access memory or synchronise never ran.");
    g_assert_null(strstr(run->out, "some.cu:6"));
    assert_contains(samebits(project, 0, "report r.json --verbose")->out, "some.cu:6: y[128] = x[0] < 1;");
    assert_contains(project_text(project, "r.html"), "<th>6<td>y[128] = x[0] &lt; 1;<td>never ran");
    g_assert_null(strstr(samebits(project, 0, RUN "--blocks 64,128")->out, "never ran"));
}

static void a_reduced_check_qualifies_the_count(void)
{
    g_autoptr(Project) project = project_with_kernel(LAUNCH "sim: {params: {n: 10}}\n");
    assert_contains(samebits(project, 0, RUN)->out, "never ran in the reduced race check");
}

static void a_line_ran_if_it_ran_beside_any_device(void)
{
    g_autoptr(Project) project = project_with_kernel(LAUNCH);
    samebits(project, 0, RUN "--json one.json");
    samebits(project, 0, RUN "--blocks 64,128 --json other.json");
    project_relabel(project, "one.json", "First GPU", NULL);
    project_relabel(project, "other.json", "Second GPU", NULL);
    assert_contains(samebits(project, 0, "report one.json")->out, "never ran");
    g_assert_null(strstr(samebits(project, 0, "report one.json other.json --json both.json")->out, "never ran"));
    g_assert_cmpuint(project_variant(project, "both.json", "default")->coverage.line_count, ==, 2);
}

static void a_variant_that_wrote_no_output_passes_with_a_warning_in_every_report(void)
{
    g_autoptr(Project) project = project_with_kernel(LAUNCH);
    const Command *run = samebits(project, 0, RUN "--set n=0 " REPORTS);
    assert_all_reports_say(project, run, "No run wrote to any output");
    assert_contains(run->out, "1 of 1 variant passed; 1 wrote no output.");
    g_assert_cmpint(project_variant(project, "r.json", "default")->verdict, ==, SB_VERDICT_BITWISE);
    g_assert_null(strstr(samebits(project, 0, RUN)->out, "no output"));
}

static void a_fixed_block_is_shown_as_it_is(void)
{
    g_autoptr(Project) project =
        project_with_kernel("variants: {v: {buffers: {x: {init: null}},"
                            " launch: {kernel: some, grid: 1, block: 96, args: [x, y, n]}}}\n");
    const char *out = samebits(project, 0, RUN "--verbose --html r.html")->out;
    assert_contains(out, "block 96 on sm_90");
    g_assert_true(!strstr(out, "block 256") && !strstr(out, "--blocks"));
    assert_contains(project_text(project, "r.html"), "<th scope=\"row\">96<td>");
    assert_contains(samebits(project, 0, RUN "--verbose --blocks 32,64")->out, "block 96 (cell 32) on sm_90");
    project_edit(project, "some.yaml", "block: 96", "block: 192");
    assert_contains(samebits(project, 2, RUN)->err, "allow 128 threads in a block, but this launch's block is 192");
}

static void an_error_names_a_kernel_as_the_source_does(void)
{
    g_autoptr(Project) project = project_with_kernel("launch: {kernel: _Z4somePKfPfi, grid: 1, args: [x, y, n]}\n");
    assert_contains(samebits(project, 2, RUN)->err, "the launch bounds of some allow");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(lines_that_never_ran_are_counted_and_shown);
    ADD_TEST(a_reduced_check_qualifies_the_count);
    ADD_TEST(a_line_ran_if_it_ran_beside_any_device);
    ADD_TEST(a_variant_that_wrote_no_output_passes_with_a_warning_in_every_report);
    ADD_TEST(a_fixed_block_is_shown_as_it_is);
    ADD_TEST(an_error_names_a_kernel_as_the_source_does);
    return g_test_run();
}
