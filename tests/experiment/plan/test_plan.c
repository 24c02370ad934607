#include "experiment/plan/request.h"
#include "support/trial.h"

#define HEAD "source: k.cu\nparams: {n: 1000, parts: ceil(n / block)}\n"
#define BUFFERS "buffers: {x: {type: f32, count: n, output: true}, p: {type: i32, count: parts}}\n"
#define LAUNCH "launch: [{kernel: 'k<${block / 32}>', threads: n, shared: 4 * block, args: [x + 4, p, null, n]}]\n"
#define BASE HEAD BUFFERS LAUNCH

static void defaults_give_one_cell(void)
{
    g_autoptr(Trial) trial = trial_new();
    const SbJob *job = must_plan(trial, BASE);
    g_assert_true(job->runs == 100 && job->seed == 0 && job->timeout == 60 && job->cell_count == 1);
    g_assert_true(job->policy.required[SB_CONTRACT_TOLERANCE]);
    g_assert_cmpstr(job->cells[0].arch, ==, "sm_90");
    const SbLaunch *launch = &job->cells[0].launches[0];
    g_assert_cmpstr(launch->name, ==, "k<8>");
    g_assert_true(launch->grid.x == 4 && launch->block.x == 256 && launch->shared == 1024 && launch->repeat == 1);
    g_assert_cmpint(launch->arguments->items[0].byte_offset, ==, 16);
    g_assert_cmpint(launch->arguments->items[2].kind, ==, SB_ARGUMENT_NULL);
    g_assert_cmpint(job->cells[0].buffers[0].fill, ==, SB_FILL_POISON);
    g_assert_cmpstr(job->provenance.params[1].value, ==, "4");
}

static void cells_are_skipped_by_where_and_by_the_device(void)
{
    g_autoptr(Trial) trial = trial_new();
    const char *yaml = BASE "blocks: [32, 64]\narchs: [sm_80, sm_100]\nwhere: block > 32\n"
                            "reference: {launch: {kernel: r, grid: parts}}\n";
    const SbJob *job = must_plan(trial, yaml);
    assert_contains(job->cells[0].skipped, "block > 32");
    g_assert_null(job->cells[2].skipped);
    assert_contains(job->cells[3].skipped, "newer than the device");
    g_assert_cmpuint(job->reference->launches[0].grid.x, ==, 16);
    trial->device.simulated = true;
    g_assert_null(must_plan(trial, yaml)->cells[3].skipped);
}

static void threads_are_covered_on_each_axis(void)
{
    g_autoptr(Trial) trial = trial_new();
    const SbJob *job = must_plan(trial, HEAD BUFFERS "blocks: [[16, 8]]\nlaunch:\n- {kernel: k, threads: [33, 8, 2]}\n"
                                                     "- {kernel: k, threads: n}\n"
                                                     "- {kernel: k, grid: [sm_count, block_y], block: 7}\n");
    const SbLaunch *launches = job->cells[0].launches;
    g_assert_true(sb_dim_equal(launches[0].grid, (SbDim){3, 1, 2}));
    g_assert_true(sb_dim_equal(launches[1].grid, (SbDim){8, 1, 1}));
    g_assert_true(sb_dim_equal(launches[2].grid, (SbDim){100, 8, 1}) && launches[2].block.x == 7);
}

static void the_command_line_wins_over_sim_and_sim_over_the_file(void)
{
    g_autoptr(Trial) trial = trial_new();
    const char *yaml = BASE "runs: 50\nsim: {params: {n: 100}, runs: 5}\n";
    const SbJob *job = must_plan(trial, yaml);
    g_assert_true(job->runs == 50 && job->cells[0].buffers[0].count == 1000 && !job->reduced);
    trial->device.simulated = true;
    job = must_plan(trial, yaml);
    g_assert_true(job->runs == 5 && job->cells[0].buffers[0].count == 100 && job->reduced);
    trial->overrides = (SbOverrides){"010", "18446744073709551615", "64,16x4", "80",
                                     .set = (const char *[]){"n=1e4", "other=1", NULL}};
    job = must_plan(trial, yaml);
    g_assert_true(job->runs == 10 && job->seed == UINT64_MAX && job->cells[0].buffers[0].count == 10000);
    g_assert_true(sb_dim_equal(job->cells[1].block, (SbDim){16, 4, 1}) && !job->reduced);
    g_assert_cmpstr(job->cells[1].arch, ==, "sm_80");
    trial->overrides = (SbOverrides){.runs = "1"};
    assert_refused(trial, trial_plan(trial, yaml), "--runs: runs is 1");
}

static void integer_outputs_take_only_their_own_tolerance(void)
{
    g_autoptr(Trial) trial = trial_new();
    const SbJob *job = must_plan(trial, HEAD "tolerance: {atol: n / 100}\nlaunch: {kernel: k, grid: 1}\nbuffers:\n"
                                             "  a: {type: f16, count: 9, output: {count: 2}}\n"
                                             "  b: {type: i32, count: 1, output: true}\n"
                                             "  c: {type: i32, count: 1, output: true, tolerance: {ulp: 3}}\n");
    const SbBuffer *buffers = job->cells[0].buffers;
    g_assert_true(buffers[0].has_tolerance && buffers[0].tolerance.atol == 10 && buffers[0].output_count == 2);
    g_assert_false(buffers[1].has_tolerance);
    g_assert_true(buffers[2].has_tolerance && buffers[2].tolerance.ulp == 3 && buffers[2].tolerance.atol == 0);
}

static void a_macro_keeps_the_point_it_was_written_with(void)
{
    g_autoptr(Trial) trial = trial_new();
    const SbBuild *build = must_plan(trial, BASE "defines: {A: block / 32, B: 2.0, C: 1 / 8}\n")->cells[0].build;
    g_assert_cmpstr(build->options[0], ==, "-DA=8");
    g_assert_cmpstr(build->options[1], ==, "-DB=2.0");
    g_assert_cmpstr(build->options[2], ==, "-DC=0.125");
}

static void setup_is_repeated_only_if_its_work_depends_on_the_block(void)
{
    g_autoptr(Trial) trial = trial_new();
    trial->overrides.blocks = "64,128";
    g_assert_false(must_plan(trial, BASE "setup: {kernel: s, threads: n, args: [x, n]}\n")->setup_per_cell);
    g_assert_false(must_plan(trial, BASE "defines: {B: block}\n")->setup_per_cell);
    g_assert_true(must_plan(trial, BASE "setup: {kernel: s, grid: 1, args: [x, parts]}\n")->setup_per_cell);
    g_assert_true(must_plan(trial, BASE "setup: {kernel: s, grid: 1, args: [p]}\n")->setup_per_cell);
    g_assert_true(must_plan(trial, BASE "setup: {kernel: s, grid: 1}\ndefines: {B: block}\n")->setup_per_cell);
}

#define WITH_LAUNCH(keys) HEAD BUFFERS "launch: {kernel: k, " keys "}\n"
#define WITH_BUFFERS(buffers) HEAD "launch: {kernel: k, grid: 1}\nbuffers: {" buffers "}\n"

static void limits_are_checked_with_file_and_line(void)
{
    static const char *const rows[][2] = {
        {BASE "blocks: [2048]\n", "e.yaml:5: the number of threads in a block is 2048; the limit is 1024"},
        {BASE "blocks: [[64, 32]]\n", "has 2048 threads"},
        {BASE "blocks: [64, [64, 1]]\n", "listed twice"},
        {BASE "archs: [sm_80, 80]\n", "listed twice"},
        {BASE "runs: 1\n", "e.yaml:5: runs is 1; it must be at least 2"},
        {BASE "runs: block\n", "cannot depend on block"},
        {BASE "timeout: 0\n", "timeout is 0"},
        {BASE "where: 0\n", "no cell of the variant default can run"},
        {BASE "archs: sm_100\n", "newer than the device"},
        {BASE "tolerance: {atol: -1}\n", "atol is -1"},
        {BASE "defines: {T: float}\n", "-DNAME=text"},
        {BASE "variants: {a: {params: {n: parts}}}\n", "depends on itself"},
        {BASE "variants: {a: {source: absent.cu}}\n", "e.yaml:5: cannot read"},
        {WITH_LAUNCH("grid: [1, 65536]"), "e.yaml:4: the grid has 65536 blocks along y"},
        {WITH_LAUNCH("grid: 0"), "grid is 0"},
        {WITH_LAUNCH("grid: n / 3"), "ceil(...)"},
        {WITH_LAUNCH("grid: 1, shared: 65537"), "the limit is 65536"},
        {WITH_LAUNCH("grid: 1, args: [x + 1001]"), "not within the 1000 elements of x"},
        {WITH_LAUNCH("grid: 1, args: [x - 1]"), "the offset -1"},
        {WITH_LAUNCH("grid: 1, args: [2 * x]"), "x is a buffer"},
        {WITH_LAUNCH("grid: part"), "did you mean 'parts'?"},
        {WITH_LAUNCH("grid: uniform"), "only in a buffer's init"},
        {WITH_BUFFERS("x: {type: f32, count: 1}"), "no output buffer"},
        {WITH_BUFFERS("x: {type: f32, count: 0, output: true}"), "only empty outputs"},
        {WITH_BUFFERS("x: {type: f32, count: 1e12}"), "e.yaml:4: the buffer x takes 3.6"},
        {WITH_BUFFERS("x: &x {type: u8, count: 6e8}, y: *x"), "with y the buffers take"},
        {WITH_BUFFERS("x: {type: f32, count: 2, output: {count: 3}}"), "the output count of x is 3"},
        {WITH_BUFFERS("x: {type: u8, count: 2, init: 256}"), "does not fit u8"},
        {WITH_BUFFERS(
             "x: {type: u8, count: block // 64, output: true}, y: {type: u8, count: 1, output: true}") "blocks: [32, "
                                                                                                       "64]\n",
         "x is empty with a block of 32"},
    };
    g_autoptr(Trial) trial = trial_new();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_refused(trial, trial_plan(trial, rows[i][0]), rows[i][1]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/plan/defaults-give-one-cell", defaults_give_one_cell);
    g_test_add_func("/plan/cells-are-skipped-by-where-and-by-the-device", cells_are_skipped_by_where_and_by_the_device);
    g_test_add_func("/plan/threads-are-covered-on-each-axis", threads_are_covered_on_each_axis);
    g_test_add_func("/plan/the-command-line-wins-over-sim-and-sim-over-the-file",
                    the_command_line_wins_over_sim_and_sim_over_the_file);
    g_test_add_func("/plan/integer-outputs-take-only-their-own-tolerance",
                    integer_outputs_take_only_their_own_tolerance);
    g_test_add_func("/plan/a-macro-keeps-the-point-it-was-written-with", a_macro_keeps_the_point_it_was_written_with);
    g_test_add_func("/plan/setup-is-repeated-only-if-its-work-depends-on-the-block",
                    setup_is_repeated_only_if_its_work_depends_on_the_block);
    g_test_add_func("/plan/limits-are-checked-with-file-and-line", limits_are_checked_with_file_and_line);
    return g_test_run();
}
