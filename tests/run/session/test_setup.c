/* The checks of `setup` launches: on the simulator, and by the simulator beside a GPU. */
#include "experiment/plan/inputs.h"
#include "run/observe/observe.h"
#include "run/session/race_check.h"
#include "sim/sim.h"
#include "support/command.h"
#include "support/trial.h"

static const char KERNELS[] =
    "#define I (blockIdx.x * blockDim.x + threadIdx.x)\n"
    "__global__ void copy(const float *x, float *y, int n) { if (I < n) y[I] = x[I]; }\n"
    "__global__ void clash(const float *x, float *y, int n) { if (I < n) y[I / 2] = x[I]; }\n"
    "__global__ void sum(const float *x, float *y, int n) { if (I < n) atomicAdd(y, x[I]); }\n"
    "__global__ void by_64(const float *x, float *y) { int i = blockIdx.x * 64 + threadIdx.x; if (i < 256) y[i] = "
    "x[i]; }\n"
    "__global__ void sample(const float *x, float *y, int n) { if (n) y[I] = x[I]; else asm(\"discard.global.L2 [%0], "
    "128;\" :: \"l\"(y)); }\n";

static const char *experiment(Trial *trial, const char *w, const char *setup)
{
    scratch_write(trial->scratch, "k.cu", KERNELS, -1);
    return sb_pool_printf(
        trial->pool,
        "source: k.cu\nruns: 3\nblocks: [64, 128]\nbuffers:\n  x: {type: f32, count: 256, init: normal}\n"
        "  w: {type: f32, count: 256%s}\n  y: {type: f32, count: 256, output: true}\n"
        "setup: {threads: 256, %s}\nlaunch: {kernel: copy, threads: 256, args: [w, y, 256]}\n",
        w, setup);
}

static Command *simulate(const char *w, const char *setup)
{
    g_autoptr(Trial) trial = trial_new();
    return command_run("run", scratch_write(trial->scratch, "e.yaml", experiment(trial, w, setup), -1), "--backend=sim",
                       NULL);
}

static void a_race_in_the_setup_is_a_defect(void)
{
    g_autoptr(Command) run = simulate(", init: 0", "kernel: clash, args: [x, w, 256]");
    assert_finding(run, assert_verdict(run, "default", "racy", "data-race"), "data-race", 3);
}

static void what_the_setup_leaves_unwritten_stays_uninitialized(void)
{
    g_autoptr(Command) half = simulate("", "kernel: copy, args: [x, w, 128]"),
                       whole = simulate("", "kernel: copy, args: [x, w, 256]");
    assert_verdict(half, "default", "racy", "uninitialized-read");
    g_assert_cmpint(assert_verdict(whole, "default", "bitwise-reproducible", NULL)->checks.races, ==, SB_CHECK_DONE);
}

static void the_setup_is_judged_as_it_runs_once_with_the_first_block(void)
{
    g_autoptr(Command) noisy = simulate(", init: 0", "kernel: sum, args: [x, w, 256]"),
                       fixed = simulate("", "kernel: by_64, args: [x, w]");
    g_assert_cmpuint(assert_verdict(noisy, "default", "bitwise-reproducible", NULL)->notes.count, ==, 0);
    assert_verdict(fixed, "default", "bitwise-reproducible", NULL);
}

/* The simulator stands in for the GPU that would run `stand_in`, a setup with the same effect. */
static SbVariantResult check_beside_a_gpu(Trial *trial, const char *setup, const char *stand_in)
{
    SbJob *planned = must_compile(trial, experiment(trial, ", init: 0", setup)),
          *runnable = must_compile(trial, experiment(trial, ", init: 0", stand_in));
    g_autoptr(SbSim) sim = sb_sim_new();
    SbPreparation preparation;
    g_assert_true(sb_inputs_load(planned, NULL) && sb_inputs_load(runnable, NULL));
    g_assert_true(sb_observe_setup(trial->pool, &(SbRunner){.backend = &sb_backend_sim, .state = sim}, runnable,
                                   &preparation, NULL));
    SbVariantResult variant = {0};
    const SbJob *job = sb_preparation_apply(trial->pool, &preparation, planned);
    sb_race_check_finish(sb_race_check_start(job, planned, (SbJobSource){0}, 600), trial->pool, &variant);
    sb_inputs_release(planned);
    sb_inputs_release(runnable);
    return variant;
}

static void the_check_beside_a_gpu_covers_the_setup(void)
{
    g_autoptr(Trial) trial = trial_new();
    const char *setup = "kernel: clash, args: [x, w, 256]";
    SbVariantResult variant = check_beside_a_gpu(trial, setup, setup);
    g_assert_cmpuint(variant.findings.count, ==, 1);
    g_assert_cmpint(variant.findings.items[0].cause, ==, SB_CAUSE_DATA_RACE);
    g_assert_cmpint(variant.checks.races, ==, SB_CHECK_DONE);
    g_assert_cmpuint(variant.coverage.line_count, ==, 1);
}

static void a_setup_that_cannot_be_simulated_reduces_the_check(void)
{
    g_autoptr(Trial) trial = trial_new();
    SbVariantResult variant =
        check_beside_a_gpu(trial, "kernel: sample, args: [x, w, 0]", "kernel: copy, args: [x, w, 256]");
    g_assert_cmpint(variant.checks.races, ==, SB_CHECK_REDUCED);
    assert_contains(variant.checks.races_detail, "the setup, with what follows it, was not checked: discard");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_race_in_the_setup_is_a_defect);
    ADD_TEST(what_the_setup_leaves_unwritten_stays_uninitialized);
    ADD_TEST(the_setup_is_judged_as_it_runs_once_with_the_first_block);
    ADD_TEST(the_check_beside_a_gpu_covers_the_setup);
    ADD_TEST(a_setup_that_cannot_be_simulated_reduces_the_check);
    return g_test_run();
}
