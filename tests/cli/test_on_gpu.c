#include "cli/behaviour.h"
#include "cli/cases.h"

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

static void ptx_that_only_claims_to_be_newer_than_the_driver_runs(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write(scratch, "k.ptx",
                  ".version 99.9\n.target sm_75\n.address_size 64\n.visible .entry k(.param .u64 y)\n"
                  "{ .reg .b64 %y; ld.param.u64 %y, [y]; st.global.u32 [%y], 7; }\n",
                  -1);
    const char *path = scratch_write(scratch, "k.yaml",
                                     "source: k.ptx\nbuffers: {y: {type: u32, count: 1, output: true}}\n"
                                     "launch: [{kernel: k, grid: 1, block: 1, args: [y]}]\n",
                                     -1);
    g_autoptr(Command) run = command_run("run", path, "--backend", "gpu", NULL);
    assert_verdict(run, "default", "bitwise-reproducible", NULL);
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
    const SbVariantResult *variant = assert_verdict(run, "huge", "mismatch", "block-size");
    const SbErrors *errors = &variant->cells[1].plain.outputs[0].neighbours[0].errors;
    g_assert_cmpuint(errors->differing, ==, 1);
    g_assert_cmpuint(errors->worst->index, ==, (UINT64_C(1) << 32) + 70000);
}

static Command *run_case(const char *name, const char *option, const char *other_option)
{
    g_autofree char *relative = g_strconcat("tests/", name, NULL), *path = source_path(relative);
    return command_run("run", path, "--backend=gpu", option, other_option, NULL);
}

static void delays_alone_find_a_race_and_its_line(void)
{
    g_autoptr(Command) run = run_case("cases/layernorm-two-sums", "--no-sim", "--runs=100");
    const SbVariantResult *before = assert_verdict(run, "before", "racy", "data-race");
    g_assert_cmpstr(assert_finding(run, before, "data-race", 8)->evidence, ==, SB_EVIDENCE_DISTURBED);
    g_assert_cmpint(before->checks.races, ==, SB_CHECK_OFF);
    const SbCellResult *cell = assert_verdict(run, "after", "within-tolerance", "block-size")->cells;
    g_assert_cmpuint(cell->disturbed.runs, ==, 100);
    g_assert_cmpuint(cell->disturbed.spread.distinct, ==, 1);
    g_assert_true(sb_digest_equal(cell->disturbed.spread.digests[0].digest, cell->plain.spread.digests[0].digest));
}

static void disturbed_runs_can_stand_alone(void)
{
    g_autoptr(Command) run = run_case("cases/moving-average", "--no-sim", "--no-plain");
    assert_verdict(run, "before", "racy", "uninitialized-read");
    g_assert_cmpuint(assert_verdict(run, "after", "bitwise-reproducible", NULL)->cells[0].plain.runs, ==, 0);
    assert_contains(run->out, "Plain runs off");
}

static void kernels_that_wait_for_other_blocks_are_not_made_to_hang(void)
{
    g_autoptr(Command) run = run_kernels(
        "variants:\n"
        "  resident:\n    blocks: [1024]\n    buffers: {y: {count: 2 * sm_count}, count: {type: u32, count: 1, init: "
        "0}}\n"
        "    launch: [{kernel: all_resident, grid: 2 * sm_count, args: [y, count]}]\n"
        "  ordered:\n    blocks: [1024]\n    buffers: {y: {count: 1000}, count: {type: u32, count: 1, init: 0}}\n"
        "    launch: [{kernel: in_order, grid: 1000, args: [y, count]}]\n",
        NULL);
    const char *variants[] = {"resident", "ordered"};
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++)
        g_assert_cmpuint(assert_verdict(run, variants[i], "bitwise-reproducible", NULL)->cells[0].disturbed.runs, ==,
                         12);
}

static void correct_warp_level_code_is_left_as_it_is(void)
{
    g_autoptr(Command) run = run_case("disturb/warps.yaml", "--no-sim", NULL);
    assert_status(run, 0);
    g_assert_cmpuint(run->result->kernel_count, ==, 7);
}

static void a_cubin_gets_what_needs_no_rewriting(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *source = source_path("tests/cases/ragged-rows-three-tap/kernel.cu");
    const char *argv[] = {"nvcc", "-cubin", "-arch=native", source, "-o", scratch_path(scratch, "k.cubin"), NULL};
    g_assert_true(g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL));
    const char *yaml = "source: k.cubin\nblocks: [64]\n"
                       "buffers: {x: {type: f32, count: 6400, init: uniform}, lengths: {type: i32, count: 100, init: "
                       "9}, out: {type: f32, count: 6400, output: true}}\n"
                       "variants:\n  select: {launch: [{kernel: filter_select, grid: 100, args: [x, lengths, out]}]}\n"
                       "  weight: {launch: [{kernel: filter_weight, grid: 100, args: [x, lengths, out]}]}\n";
    g_autoptr(Command) run = command_run("run", scratch_write(scratch, "e.yaml", yaml, -1), "--backend=gpu", NULL);
    const SbVariantResult *select = assert_verdict(run, "select", "bitwise-reproducible", NULL);
    g_assert_cmpint(select->checks.races, ==, SB_CHECK_UNSUPPORTED);
    g_assert_cmpint(select->checks.disturbance, ==, SB_CHECK_REDUCED);
    assert_verdict(run, "weight", "racy", "uninitialized-read");
}

static void the_sanitizer_adds_its_lines(void)
{
    g_autofree char *sanitizer = g_find_program_in_path("compute-sanitizer");
    if (!sanitizer) {
        g_test_skip("compute-sanitizer is not installed");
        return;
    }
    g_autoptr(Command) run = run_case("cases/row-moments-cub", "--sanitize", "--no-sim");
    assert_contains(
        assert_finding(run, assert_verdict(run, "back_to_back", "racy", "data-race"), "data-race", 32)->evidence,
        "racecheck");
    g_assert_cmpint(assert_verdict(run, "staged", "bitwise-reproducible", NULL)->checks.sanitizer, ==, SB_CHECK_DONE);
}

static void a_missing_barrier_is_found_in_a_large_product(void)
{
    g_autoptr(Command) run = run_case("large/product.yaml", NULL, NULL);
    assert_finding(run, assert_verdict(run, "broken", "racy", "data-race"), "data-race", 14);
    g_assert_cmpint(assert_verdict(run, "repaired", "bitwise-reproducible", NULL)->checks.races, ==, SB_CHECK_REDUCED);
}

static void the_cases_get_their_labels(void)
{
    check_cases("tests/cases", 69, "gpu");
    check_cases("tests/sweep_cases", 6, "gpu");
}

static void ctrl_c_keeps_what_has_finished_and_ends_the_worker(void)
{
    check_interrupt("1e7");
}

static Command *run_source(Scratch *scratch, const char *source, const char *rest)
{
    scratch_write(scratch, "k.cu", source, -1);
    g_autofree char *text = g_strconcat("source: k.cu\nruns: 4\n", rest, NULL);
    return command_run("run", scratch_write(scratch, "k.yaml", text, -1), "--backend", "gpu", "--no-sim", NULL);
}

static void ptxas_does_not_fuse_where_the_user_forbids_it(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Command) run = run_source(
        scratch,
        "__global__ void k(float *y, float a, float b)\n"
        "{ asm(\"{ .reg .f32 t; mul.f32 t, %1, %1; sub.f32 %0, t, %2; }\" : \"=f\"(*y) : \"f\"(a), \"f\"(b)); }\n",
        "buffers: {y: {type: f32, count: 1, output: true}}\n"
        "launch: {kernel: k, grid: 1, block: 1, args: [y, 4097, 16785408]}\n"
        "variants: {fused: {}, apart: {options: [-fmad=false]}, passed_on: {options: [-Xptxas, --fmad=false]}}\n");
    SbDigest bits[3];
    const char *const variants[] = {"fused", "apart", "passed_on"};
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++)
        bits[i] =
            assert_verdict(run, variants[i], "bitwise-reproducible", NULL)->cells[0].plain.spread.digests[0].digest;
    g_assert_false(sb_digest_equal(bits[0], bits[1]));
    g_assert_true(sb_digest_equal(bits[1], bits[2]));
}

static void an_unspecified_failure_without_a_trap_is_no_assert(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Command) run = run_source(
        scratch, "__global__ void k(void **y) { *y = malloc(16); free(*y); free(*(void *volatile *)y); }\n",
        "buffers: {y: {type: u64, count: 1, output: true}}\nlaunch: {kernel: k, grid: 1, block: 1, args: [y]}\n");
    assert_verdict(run, "default", "error", "illegal-access");
    assert_contains(run->out, "--sanitize");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    skip_without_gpu();
    add_behaviour_tests("gpu");
    ADD_TEST(a_kernel_that_overstays_is_a_timeout);
    ADD_TEST(a_refused_launch_says_what_would_fit);
    ADD_TEST(ptx_that_only_claims_to_be_newer_than_the_driver_runs);
    ADD_TEST(a_large_input_is_restored_once_it_is_seen_written);
    ADD_TEST(long_series_are_replayed_from_a_graph);
    ADD_TEST(an_output_past_4_gib_is_compared_to_its_last_byte);
    ADD_TEST(delays_alone_find_a_race_and_its_line);
    ADD_TEST(disturbed_runs_can_stand_alone);
    ADD_TEST(kernels_that_wait_for_other_blocks_are_not_made_to_hang);
    ADD_TEST(correct_warp_level_code_is_left_as_it_is);
    ADD_TEST(a_cubin_gets_what_needs_no_rewriting);
    ADD_TEST(the_sanitizer_adds_its_lines);
    ADD_TEST(a_missing_barrier_is_found_in_a_large_product);
    ADD_TEST(the_cases_get_their_labels);
    ADD_TEST(ctrl_c_keeps_what_has_finished_and_ends_the_worker);
    ADD_TEST(ptxas_does_not_fuse_where_the_user_forbids_it);
    ADD_TEST(an_unspecified_failure_without_a_trap_is_no_assert);
    return g_test_run();
}
