#include "cli/behaviour.h"

static void a_kernel_that_overstays_is_a_timeout(void)
{
    g_autoptr(Command) run = run_kernels(
        "variants:\n"
        "  slow: {timeout: 0.2, buffers: {y: {init: 0}}, launch: [{kernel: slow, grid: 1, block: 1, args: [y, 1e9]}]}\n"
        "  good: {launch: [{kernel: twice, threads: n, args: [x, y, n]}]}\n",
        NULL);
    assert_status(run, 1);
    assert_verdict(run, "slow", "error", "timeout");
    assert_verdict(run, "good", "bitwise-reproducible", NULL);
}

static void a_refused_launch_says_what_would_fit(void)
{
    g_autoptr(Command) run =
        run_kernels("launch: [{kernel: twice, grid: 100000, cooperative: true, args: [x, y, n]}]\n", NULL);
    assert_status(run, 2);
    assert_verdict(run, "default", "error", "launch");
    assert_contains(run->out, "sm_count blocks fit");
}

static void a_large_input_is_restored_once_it_is_seen_written(void)
{
    g_autoptr(Command) run =
        run_kernels("allow: [{cause: uninitialized-read, reason: it decides when to write}]\nvariants:\n"
                    "  always: {launch: [{kernel: negate_input, threads: n, args: [x, y, n]}]}\n"
                    "  rarely:\n    buffers: {y: {count: 1}, poison: {type: u32, count: 1}}\n"
                    "    launch: [{kernel: rarely_writes_input, grid: 1, block: 1, args: [x, y, poison]}]\n",
                    "--set=n=2000000");
    assert_verdict(run, "always", "bitwise-reproducible", NULL);
    assert_verdict(run, "rarely", "bitwise-reproducible", NULL);
}

static void long_series_are_replayed_from_a_graph(void)
{
    g_autoptr(Command) run =
        run_kernels("variants:\n"
                    "  short: {launch: [{kernel: twice, threads: n, args: [x, y, n - 1]}]}\n"
                    "  whole: {launch: [{kernel: twice, threads: n, cooperative: true, args: [x, y, n]}]}\n",
                    "--runs=1000");
    /* One poison in five is zero; the others never repeat, but for chance. */
    const SbSpread *spread = &assert_verdict(run, "short", "racy", "unwritten-output")->cells[0].plain.spread;
    g_assert_cmpuint(spread->distinct, >, 790);
    g_assert_cmpuint(spread->digests[1].runs, ==, 200);
    assert_verdict(run, "whole", "bitwise-reproducible", NULL);
}

static void an_output_past_4_gib_is_compared_to_its_last_byte(void)
{
    g_autoptr(Command) run = run_kernels("variants:\n  huge:\n    runs: 2\n    buffers: {x: null, y: {type: u8}}\n"
                                         "    launch: [{kernel: fill_bytes, threads: n, args: [y, n]}]\n",
                                         "--set=n=2**32+70001");
    const SbRecord *record = assert_verdict(run, "huge", "mismatch", "block-size");
    const SbErrors *errors = &record->cells[1].plain.outputs[0].neighbours[0].errors;
    g_assert_cmpuint(errors->differing, ==, 1);
    g_assert_cmpuint(errors->worst->index, ==, (UINT64_C(1) << 32) + 70000);
}

static void ctrl_c_keeps_what_has_finished_and_ends_the_worker(void)
{
    check_interrupt("1e7");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    skip_without_gpu();
    add_behaviour_tests("gpu");
    ADD_TEST(a_kernel_that_overstays_is_a_timeout);
    ADD_TEST(a_refused_launch_says_what_would_fit);
    ADD_TEST(a_large_input_is_restored_once_it_is_seen_written);
    ADD_TEST(long_series_are_replayed_from_a_graph);
    ADD_TEST(an_output_past_4_gib_is_compared_to_its_last_byte);
    ADD_TEST(ctrl_c_keeps_what_has_finished_and_ends_the_worker);
    return g_test_run();
}
