#include <dlfcn.h>
#include <unistd.h>

#include "cli/behaviour.h"

static const char GOOD[] = "launch: [{kernel: twice, threads: n, args: [x, y, n]}]\n";

static void mistakes_on_the_command_line_are_named(void)
{
    static const char *const rows[][2] = {
        {"--backend=tpu", "give auto, gpu or sim"},
        {"--variant=nope", "the variants are default"},
        {"--set=m=3", "no param \"m\""},
        {"--set=n", "as in --set n=4096"},
        {"--runs=1", "runs"},
        {"--blocks=2048", "1024"},
        {"--until-diff=soon", "30s"},
        {"--no-sim", "needs a GPU"},
        {"--json=/no/such/folder/r.json", "cannot be written"},
        {"--frobnicate", "--help"},
    };
    g_autoptr(Scratch) scratch = scratch_new();
    const char *experiment = write_experiment(scratch, GOOD);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Command) run = command_run("run", experiment, "--backend=sim", rows[i][0], NULL);
        assert_status(run, 2);
        assert_contains(run->err, rows[i][1]);
    }
}

static void a_bad_file_does_not_stop_the_good_ones(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write(scratch, "k.cu", "__global__ void k(float *y) { y[0] = missing; }\n", -1);
    const char *uncompilable = scratch_write(scratch, "c.yaml",
                                             "source: k.cu\nbuffers: {y: {type: f32, count: 1, output: true}}\n"
                                             "variants: {c: {launch: [{kernel: k, grid: 1, args: [y]}]}}\n",
                                             -1);
    g_autoptr(Command) run = command_run("run", scratch_write(scratch, "bad.yaml", "\nsauce: k.cu\n", -1), uncompilable,
                                         write_experiment(scratch, GOOD), "--backend=sim", NULL);
    assert_status(run, 2);
    assert_contains(run->err, "bad.yaml:2:");
    assert_contains(run->result->problems[0], "bad.yaml:2:");
    assert_verdict(run, "c", "error", "compile");
    assert_contains(run->out, "identifier \"missing\" is undefined");
    assert_verdict(run, "default", "bitwise-reproducible", NULL);
}

static void auto_simulates_only_where_there_is_no_gpu(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *experiment = write_experiment(scratch, GOOD);
    g_setenv("CUDA_VISIBLE_DEVICES", "", true);
    g_autoptr(Command) hidden = command_run("run", experiment, NULL),
                       demanded = command_run("run", experiment, "--backend=gpu", NULL);
    g_unsetenv("CUDA_VISIBLE_DEVICES");
    assert_status(hidden, 0);
    assert_contains(hidden->err, "simulator");
    g_assert_cmpstr(hidden->result->kernels[0].backend, ==, "sim");
    assert_status(demanded, 2);

    /* Any other library makes a driver that loads, but is of no use. */
    Dl_info library;
    g_assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library));
    g_assert_cmpint(symlink(library.dli_fname, scratch_path(scratch, "libcuda.so.1")), ==, 0);
    g_autofree char *before = g_strdup(g_getenv("LD_LIBRARY_PATH")),
                    *path = g_strjoin(":", scratch_path(scratch, "."), before, NULL);
    g_setenv("LD_LIBRARY_PATH", path, true);
    g_autoptr(Command) broken = command_run("run", experiment, NULL), doctor = command_run("doctor", NULL);
    g_setenv("LD_LIBRARY_PATH", before ? before : "", true);
    assert_status(broken, 2);
    assert_contains(broken->err, "driver is too old");
    assert_status(doctor, 2);
    assert_contains(doctor->out, "unusable");
}

static void work_too_large_to_simulate_is_announced(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *experiment =
        write_experiment(scratch, "timeout: 0.05\nvariants: {big: {params: {steps: 4096000}, buffers: {y: {init: 0}},\n"
                                  "  launch: [{kernel: slow, grid: 1000, block: 1, args: [y, steps]}]}}\n");
    g_autoptr(Command) run = command_run("run", experiment, "--backend=sim", NULL);
    assert_contains(run->err, "sim: {runs: 10");
    assert_contains(run->out, "does not show that the kernel is wrong");
}

static void init_drafts_an_experiment_that_runs(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *source = scratch_write(scratch, "k.cu",
                                       "__global__ void copy(const float *x, float *y, int n)\n"
                                       "{ int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) y[i] = x[i]; }\n",
                                       -1);
    g_autoptr(Command) init = command_run("init", source, NULL);
    assert_status(init, 0);
    g_autoptr(Command) run =
        command_run("run", scratch_write(scratch, "k.yaml", init->out, -1), "--backend=sim", "--runs=2", NULL);
    assert_status(run, 0);
    g_assert_cmpint(run->result->kernels[0].verdict, ==, SB_VERDICT_BITWISE);
}

static void help_has_examples(void)
{
    g_autoptr(Command) top = command_run("--help", NULL), run = command_run("run", "--help", NULL),
                       version = command_run("--version", NULL);
    assert_contains(top->out, "Examples:");
    assert_contains(run->out, "--until-diff");
    assert_contains(run->out, "Examples:");
    g_assert_true(g_regex_match_simple("^samebits \\d+\\.\\d+\\.\\d+\n$", version->out, 0, 0));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(mistakes_on_the_command_line_are_named);
    ADD_TEST(a_bad_file_does_not_stop_the_good_ones);
    ADD_TEST(auto_simulates_only_where_there_is_no_gpu);
    ADD_TEST(work_too_large_to_simulate_is_announced);
    ADD_TEST(init_drafts_an_experiment_that_runs);
    ADD_TEST(help_has_examples);
    return g_test_run();
}
