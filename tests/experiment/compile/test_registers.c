#include "support/command.h"
#include "support/trial.h"

static const char source[] = "__device__ void work(float *x)\n"
                             "{\n"
                             "    float v[64];\n"
                             "    _Pragma(\"unroll\") for (int i = 0; i < 64; i++) v[i] = x[i * blockDim.x];\n"
                             "    __syncthreads();\n"
                             "    _Pragma(\"unroll\") for (int i = 0; i < 64; i++) x[i * blockDim.x] = v[63 - i];\n"
                             "}\n"
                             "__global__ void plain(float *x, volatile int *flag) { work(x); }\n"
                             "__global__ void waits(float *x, volatile int *flag) { while (!*flag) {} work(x); }\n";

static uint32_t registers(Trial *trial, const char *kernel, const char *more)
{
    scratch_write(trial->scratch, "k.cu", source, -1);
    trial->device.simulated = true;
    const SbCell *cell =
        must_compile(
            trial, sb_pool_printf(
                       trial->pool,
                       "source: k.cu\nbuffers: {x: {type: f32, count: 8, output: true}, flag: {type: i32, count: 1}}\n"
                       "launch: {kernel: %s, grid: 1, args: [x, flag]}\n%s",
                       kernel, more))
            ->cells;
    return cell->code->kernels[cell->launches[0].kernel].registers;
}

static void registers_are_counted_only_where_blocks_may_wait(void)
{
    g_autoptr(Trial) trial = trial_new();
    g_assert_cmpuint(registers(trial, "plain", ""), ==, 0);
    g_assert_cmpuint(registers(trial, "waits", ""), >, 64);
    g_assert_cmpuint(registers(trial, "plain, cooperative: true", ""), >, 64);
}

static void the_count_follows_the_options(void)
{
    g_autoptr(Trial) trial = trial_new();
    uint32_t limited = registers(trial, "waits", "options: [-maxrregcount=32]");
    g_assert_true(limited > 0 && limited <= 32);
}

static void code_that_ptxas_refuses_has_no_count_and_still_runs(void)
{
    g_autoptr(Trial) trial = trial_new();
    trial->device.simulated = true;
    scratch_write(trial->scratch, "k.ptx",
                  ".version 99.0\n.target sm_80\n.address_size 64\n.visible .entry k(.param .u64 x) { ret; }\n", -1);
    const SbJob *job = must_compile(trial, "source: k.ptx\nbuffers: {x: {type: f32, count: 8, output: true}}\n"
                                           "launch: {kernel: k, grid: 1, cooperative: true, args: [x]}\n");
    g_assert_cmpuint(job->failures.count, ==, 0);
    g_assert_cmpuint(job->cells->code->kernels->registers, ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(registers_are_counted_only_where_blocks_may_wait);
    ADD_TEST(the_count_follows_the_options);
    ADD_TEST(code_that_ptxas_refuses_has_no_count_and_still_runs);
    return g_test_run();
}
