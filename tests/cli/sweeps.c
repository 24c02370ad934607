#include "cli/sweeps.h"

const char *write_sweep(Scratch *scratch, const char *name, const char *rest)
{
    g_autofree char *source = source_path("tests/cli/sweeps.cu");
    g_autofree char *yaml = g_strdup_printf("source: '%s'\n%scompiler: nvrtc\nruns: 6\narchs: [sm_80]\n", source, rest);
    return scratch_write(scratch, name, yaml, -1);
}

static Command *run_sweep(const char *backend, Scratch *scratch, const char *rest)
{
    return command_run("run", write_sweep(scratch, "e.yaml", rest), "--backend", backend, NULL);
}

static void a_finding_names_the_neighbouring_values_and_what_changed(const void *backend)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Command) run = run_sweep(backend, scratch, "sweep: {rows: [9, 1, 4, 3]}\n" ROW_SUMS);
    assert_status(run, 0);
    const SbVariantResult *adaptive = assert_verdict(run, "adaptive", "within-tolerance", "sweep");
    const SbFinding *finding = assert_finding(run, adaptive, "sweep", 0);
    g_assert_cmpstr(finding->param, ==, "rows");
    g_assert_cmpfloat(finding->values[0], ==, 3);
    g_assert_cmpfloat(finding->values[1], ==, 4);
    assert_contains(finding->message, "splits goes from 8 to 2; the grid of split_sum goes from 3 to 4");
    g_assert_true(adaptive->contracts[SB_CONTRACT_RUN_TO_RUN]);
    g_assert_false(adaptive->contracts[SB_CONTRACT_SAME_ARCHITECTURE]);
    g_assert_cmpuint(assert_verdict(run, "fixed", "bitwise-reproducible", NULL)->cell_count, ==, 4);
}

static void only_the_part_from_the_offset_on_counts(const void *backend)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write(scratch, "part.bin", (const int[]){7, 8, 9}, 3 * sizeof(int));
    scratch_write(scratch, "whole.bin", (const int[]){0, 0, 0, 0, 0, 7, 8, 0, 0}, 9 * sizeof(int));
    g_autoptr(Command) run = run_sweep(backend, scratch,
                                       "params: {at: 5, from: at, to: at + 3, first: 7}\nsweep: {at: [0, 1, 5]}\n"
                                       "buffers: {y: {type: i32, count: 9, output: {offset: at, count: 3}}}\n"
                                       "launch: {kernel: count_up, grid: 1, args: [y, from, to, first]}\n"
                                       "variants:\n"
                                       "  follows: {reference: {files: {y: part.bin}}}\n"
                                       "  stays: {params: {from: 0, to: 9}}\n"
                                       "  short: {sweep: null, params: {to: at + 2}}\n"
                                       "  whole_file: {sweep: null, reference: {files: {y: whole.bin}}}\n");
    assert_verdict(run, "follows", "bitwise-reproducible", NULL);
    assert_verdict(run, "stays", "mismatch", "sweep");
    const SbVariantResult *cut_short = assert_verdict(run, "short", "racy", "unwritten-output");
    assert_contains(assert_finding(run, cut_short, "unwritten-output", 0)->message, "y[7]");
    const SbVariantResult *whole_file = assert_verdict(run, "whole_file", "mismatch", "reference");
    assert_contains(assert_finding(run, whole_file, "reference", 0)->message, "y[7] is 9");
}

static void a_swept_sm_count_changes_the_expressions(const void *backend)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Command) run = run_sweep(backend, scratch,
                                       "sweep: {sm_count: [8, 16]}\nbuffers: {y: {type: i32, count: 1, output: true}}\n"
                                       "launch: {kernel: count_up, grid: 1, args: [y, 0, 1, sm_count]}\n");
    const SbVariantResult *variant = assert_verdict(run, "default", "mismatch", "sweep");
    assert_contains(assert_finding(run, variant, "sweep", 0)->why, "y[0] is 8 with");
    g_assert_cmpuint(variant->cells[1].sms, >=, 16);
    assert_contains(run->out, "With sm_count at 8");
}

static void a_lost_input_is_a_mismatch_whatever_the_tolerance(const void *backend)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Command) run =
        run_sweep(backend, scratch,
                  "blocks: [32, 64]\ntolerance: {atol: 1000}\nparams: {drops: 1}\n"
                  "buffers: {x: {type: f16, count: 224, init: normal}, y: {type: f16, count: 1, output: true}}\n"
                  "launch: {kernel: narrow_sum, grid: 1, args: [x, y, 224, drops]}\n"
                  "variants: {drops: {}, keeps: {params: {drops: 0}}, padded: {buffers: {x: {init: normal if i < 192 "
                  "else 0}}}}\n");
    assert_status(run, 1);
    const SbVariantResult *drops = assert_verdict(run, "drops", "mismatch", "block-size");
    assert_contains(assert_finding(run, drops, "block-size", 0)->message, "32 elements of x, from x[192] to x[223]");
    for (size_t i = 1; i < run->result->kernel_count; i++) {
        g_assert_true(run->result->kernels[i].passed);
        g_assert_cmpint(run->result->kernels[i].checks.inputs, ==, SB_CHECK_DONE);
    }
}

#define ADD_SWEEP_TEST(function) g_test_add_data_func("/sweeps/" #function, backend, function)

void add_sweep_tests(const char *backend)
{
    ADD_SWEEP_TEST(a_finding_names_the_neighbouring_values_and_what_changed);
    ADD_SWEEP_TEST(only_the_part_from_the_offset_on_counts);
    ADD_SWEEP_TEST(a_swept_sm_count_changes_the_expressions);
    ADD_SWEEP_TEST(a_lost_input_is_a_mismatch_whatever_the_tolerance);
}
