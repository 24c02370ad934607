#include "cli/behaviour.h"

#include <signal.h>

#include "cli/steps.h"
#include "cli/sweeps.h"
#include "experiment/spec/array.h"
#include "result/store/store.h"

static const char *backend;

const char *write_experiment(Scratch *scratch, const char *rest)
{
    g_autofree char *source = source_path("tests/cli/kernels.cu");
    g_autofree char *yaml =
        g_strdup_printf("source: '%s'\nruns: 12\nblocks: [64, 256]\narchs: [sm_80]\nparams: {n: 5000}\n"
                        "buffers:\n  x: {type: f32, count: n, init: normal}\n"
                        "  y: {type: f32, count: n, output: true}\n%s",
                        source, rest);
    return scratch_write(scratch, "an expériment.yaml", yaml, -1);
}

Command *run_kernels(const char *rest, const char *option)
{
    g_autoptr(Scratch) scratch = scratch_new();
    return command_run("run", write_experiment(scratch, rest), "--backend", backend, option, NULL);
}

static void a_fault_ends_only_its_own_variant(void)
{
    g_autoptr(Command) run = run_kernels("variants:\n"
                                         "  asserts: {launch: [{kernel: positive, threads: n, args: [x, y, n]}]}\n"
                                         "  strays: {launch: [{kernel: far_away, grid: 1, args: [y]}]}\n"
                                         "  good: {launch: [{kernel: twice, threads: n, args: [x, y, n]}]}\n",
                                         NULL);
    assert_status(run, 1);
    const SbFinding *failed = assert_finding(run, assert_verdict(run, "asserts", "error", "assert"), "assert", 10);
    assert_contains(failed->message, "x[INDEX] > 0");
    assert_contains(run->out, "thread (");
    assert_verdict(run, "strays", "error", "illegal-access");
    const SbVariantResult *good = assert_verdict(run, "good", "bitwise-reproducible", NULL);
    g_assert_cmpuint(good->cells[1].plain.runs, ==, 12);
    assert_contains(run->out, "0 differences in at least 12 runs per cell, a rate below 22%");
}

static void a_small_overrun_is_an_illegal_access(void)
{
    g_autoptr(Command) run = run_kernels(
        "variants:\n"
        "  after: {buffers: {x: {count: n + 1}}, launch: [{kernel: twice, threads: n + 1, args: [x, y, n + 1]}]}\n"
        "  reads: {buffers: {x: {count: n - 1}}, launch: [{kernel: twice, threads: n, args: [x, y, n]}]}\n",
        NULL);
    assert_status(run, 1);
    assert_finding(run, assert_verdict(run, "after", "error", "illegal-access"), "illegal-access", 0);
    assert_contains(run->out, "y[5000]");
    assert_verdict(run, "reads", "error", "illegal-access");
}

static void what_a_setup_leaves_unwritten_is_found(void)
{
    g_autoptr(Command) run = run_kernels("launch: {kernel: twice, threads: n, args: [x, y, n]}\n"
                                         "variants:\n"
                                         "  half: {buffers: {x: {init: null}, z: {type: f32, count: n, init: 1}},\n"
                                         "         setup: {kernel: twice, threads: n, args: [z, x, n / 2]}}\n"
                                         "  whole: {buffers: {x: {init: null}, z: {type: f32, count: n, init: 1}},\n"
                                         "          setup: {kernel: twice, threads: n, args: [z, x, n]}}\n",
                                         strcmp(backend, "gpu") == 0 ? "--no-sim" : NULL);
    assert_verdict(run, "half", "racy", "uninitialized-read");
    assert_verdict(run, "whole", "bitwise-reproducible", NULL);
}

static void outputs_that_no_run_wrote_are_pointed_out(void)
{
    g_autoptr(Command) run =
        run_kernels("variants:\n"
                    "  idle: {buffers: {y: {init: normal}}, launch: {kernel: twice, threads: n, args: [x, y, 0]}}\n"
                    "  last: {buffers: {y: {init: 0}}, launch: {kernel: twice, threads: 1, args: [x, y + n - 1, 1]}}\n",
                    NULL);
    g_assert_true(sb_variant_wrote_nothing(assert_verdict(run, "idle", "bitwise-reproducible", NULL)));
    g_assert_false(sb_variant_wrote_nothing(assert_verdict(run, "last", "bitwise-reproducible", NULL)));
    assert_contains(run->out, "2 of 2 variants passed; 1 wrote no output.");
}

static void poison_finds_unwritten_and_uninitialized_memory(void)
{
    g_autoptr(Command) run =
        run_kernels("variants:\n"
                    "  short: {launch: [{kernel: twice, threads: n, args: [x, y, n - 3]}]}\n"
                    "  adds: {launch: [{kernel: add_to, threads: n, args: [x, y, n]}]}\n"
                    "  noisy: {buffers: {y: {count: 1}}, launch: [{kernel: sum, threads: n, args: [x, y, n]}]}\n"
                    "  copies: {buffers: {x: {init: null}}, launch: [{kernel: twice, threads: n, args: [x, y, n]}]}\n"
                    "  cleared: {buffers: {y: {init: 0}}, launch: [{kernel: add_to, threads: n, args: [x, y, n]}]}\n",
                    NULL);
    assert_status(run, 1);
    const SbVariantResult *variant = assert_verdict(run, "short", "racy", "unwritten-output");
    assert_contains(assert_finding(run, variant, "unwritten-output", 0)->message, "y[4997]");
    assert_verdict(run, "adds", "racy", "uninitialized-read");
    assert_verdict(run, "noisy", "racy", "uninitialized-read");
    variant = assert_verdict(run, "copies", "racy", "uninitialized-read");
    g_assert_cmpstr(assert_finding(run, variant, "uninitialized-read", 0)->subject, ==, "x");
    assert_verdict(run, "cleared", "bitwise-reproducible", NULL);
}

static void the_derived_tolerance_passes_rounding_but_not_a_dropped_element(void)
{
    g_autoptr(Command) run = run_kernels(
        "reference: {launch: [{kernel: sum, threads: n, args: [x, y, n]}]}\nvariants:\n"
        "  whole: {buffers: {y: {count: 1, init: 0}}, launch: [{kernel: sum, threads: n, args: [x, y, n]}]}\n"
        "  dropped: {buffers: {y: {count: 1, init: 0}}, launch: [{kernel: sum, threads: n, args: [x, y, n - 1]}]}\n",
        "--runs=40");
    const SbVariantResult *whole = assert_verdict(run, "whole", "within-tolerance", NULL);
    assert_contains(whole->tolerances[0].basis, "5000 inputs per output");
    const SbErrors *errors = whole->cells[0].plain.outputs[0].between_runs;
    g_assert_cmpuint(errors->compared, ==, 39);
    g_assert_cmpfloat(errors->ulp.median, >=, 1);
    g_assert_cmpfloat(errors->absolute.mean, <=, errors->absolute.max);
    assert_verdict(run, "dropped", "mismatch", "reference");
    assert_contains(run->out, "smallest that passes: atol");
}

static void contracts_decide_the_exit_status(void)
{
    static const struct {
        const char *settings, *verdict;
        int status;
    } rows[] = {
        {"tolerance: {ulp: 192}\n", "within-tolerance", 0},
        {"tolerance: {ulp: 191}\n", "mismatch", 1},
        {"tolerance: {ulp: 192}\ncontract: same-architecture\n", "within-tolerance", 1},
        {"tolerance: {ulp: 191}\ncontract: run-to-run\n", "mismatch", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *rest =
            g_strconcat(rows[i].settings, "launch: [{kernel: block_size, threads: n, args: [y, n]}]\n", NULL);
        g_autoptr(Command) run = run_kernels(rest, NULL);
        assert_status(run, rows[i].status);
        const SbVariantResult *variant = assert_verdict(run, "default", rows[i].verdict, "block-size");
        g_assert_cmpfloat(variant->cells[1].plain.outputs[0].neighbours[0].errors.ulp.mean, ==, 192);
    }
}

static void every_run_starts_from_the_same_memory(void)
{
    g_autoptr(Command) run = run_kernels("variants:\n"
                                         "  in_place: {launch: [{kernel: negate_input, threads: n, args: [x, y, n]}]}\n"
                                         "  variables:\n"
                                         "    buffers: {y: {count: 1}, scales: {type: f32, count: 4, init: i, symbol: "
                                         "scales}, want: {type: f32, count: 1, init: 7}}\n"
                                         "    launch: [{kernel: count_launches, grid: 1, repeat: 2, args: [y]}]\n"
                                         "    reference: {launch: [{kernel: twice, grid: 1, args: [want, y, 1]}]}\n"
                                         "  prepared:\n"
                                         "    buffers: {half: {type: f32, count: n}}\n"
                                         "    setup: [{kernel: twice, threads: n, args: [x, half, n]}]\n"
                                         "    launch: [{kernel: negate_input, threads: n, args: [half, y, n]}]\n",
                                         NULL);
    assert_status(run, 0);
    assert_verdict(run, "in_place", "bitwise-reproducible", NULL);
    assert_verdict(run, "variables", "bitwise-reproducible", NULL);
    const SbVariantResult *prepared = assert_verdict(run, "prepared", "bitwise-reproducible", NULL);
    g_assert_cmpuint(strlen(prepared->cells[1].inputs[2].contents), ==, 32);
}

static void the_digest_is_that_of_the_outputs_bytes(void)
{
    g_autoptr(Command) run = run_kernels("launch: [{kernel: twice, threads: n, args: [x, y, n]}]\n"
                                         "variants: {ramp: {buffers: {x: {init: i}}}}\n",
                                         "--set=n=20000");
    float want[20000];
    for (size_t i = 0; i < G_N_ELEMENTS(want); i++)
        want[i] = 2.0f * (float)i;
    const SbVariantResult *variant = assert_verdict(run, "ramp", "bitwise-reproducible", NULL);
    g_assert_cmpstr(sb_digest_text(variant->cells[0].plain.spread.digests[0].digest).text, ==,
                    sb_digest_text(sb_digest(want, sizeof want)).text);
}

static void device_printf_is_capped_and_stays_text(void)
{
    g_autoptr(Command) run = run_kernels("launch: [{kernel: chatty, threads: n, args: [y, n]}]\n", "--set=n=10000");
    const SbVariantResult *variant = assert_verdict(run, "default", "bitwise-reproducible", NULL);
    assert_contains(run->out, "\\x1b[2Jthread ");
    g_assert_null(strchr(run->out, '\033'));
    g_assert_cmpuint(strlen(variant->printed), <, 70000);
}

static void the_worst_run_is_saved_as_npy(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *option = g_strconcat("--save=", scratch_path(scratch, "worst"), NULL);
    g_autoptr(Command) run =
        run_kernels("name: e\ntolerance: {ulp: 1}\nlaunch: [{kernel: block_size, threads: n, args: [y, n]}]\n", option);
    assert_verdict(run, "default", "mismatch", "block-size");
    const char *names[] = {"worst/e.default.y.got.npy", "worst/e.default.y.want.npy"};
    const float values[] = {1 + 256 * 0x1p-23f, 1 + 64 * 0x1p-23f};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        SbArrayFile file;
        float elements[5000];
        g_assert_true(sb_array_open(&file, scratch_path(scratch, names[i]), NULL, SB_NOWHERE, NULL));
        g_assert_true(file.type == SB_F32 && file.count == G_N_ELEMENTS(elements) &&
                      sb_array_read(&file, elements, NULL));
        g_assert_cmpfloat(elements[4999], ==, values[i]);
    }
}

static void until_diff_goes_on_until_a_run_differs(void)
{
    g_autoptr(Command) run =
        run_kernels("variants:\n"
                    "  rare:\n    runs: 2\n    buffers: {y: {count: 1}, poison: {type: u32, count: 1}}\n"
                    "    launch: [{kernel: shows_zero_poison, grid: 1, block: 1, args: [y, poison]}]\n",
                    "--until-diff=600");
    const SbSeries *series = &assert_verdict(run, "rare", "racy", "uninitialized-read")->cells[0].plain;
    g_assert_cmpuint(series->spread.digests[1].first_run, ==, 3);
}

void check_interrupt(const char *slow_steps)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *rest = g_strdup_printf(
        "variants:\n  quick: {launch: [{kernel: twice, threads: n, args: [x, y, n]}]}\n"
        "  slow: {runs: 100000, buffers: {y: {init: 0}}, launch: [{kernel: slow, grid: 1, block: 1, args: [y, %s]}]}\n",
        slow_steps);
    const char *experiment = write_experiment(scratch, rest), *json = scratch_path(scratch, "result.json");
    const char *argv[] = {program_path(), "run", experiment, "--backend", backend, "--json", json, NULL};
    g_autoptr(SbPool) pool = sb_pool_new();

    GPid pid;
    g_assert_true(g_spawn_async(NULL, (char **)argv, NULL,
                                G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                                NULL, NULL, &pid, NULL));
    const char *journal = scratch_path(scratch, "result.json.partial");
    AWAIT(count_files(journal, ".json") > 0);
    g_autofree char *list = g_strdup_printf("/proc/%d/task/%d/children", pid, pid), *children = NULL;
    g_file_get_contents(list, &children, NULL, NULL);
    kill(pid, SIGINT);
    g_assert_cmpint(await_exit(pid), ==, 2);
    pid_t worker = children ? (pid_t)g_ascii_strtoll(children, NULL, 10) : 0;
    g_assert_true(worker == 0 || kill(worker, 0) != 0);

    const SbResult *result = sb_result_read(pool, json, NULL);
    assert_contains(result->problems[0], "interrupted");
    g_assert_cmpuint(result->kernel_count, ==, 1);
    g_assert_cmpint(result->kernels[0].verdict, ==, SB_VERDICT_BITWISE);
}

void add_behaviour_tests(const char *name)
{
    backend = name;
    add_step_tests(name);
    add_sweep_tests(name);
    ADD_TEST(a_fault_ends_only_its_own_variant);
    ADD_TEST(a_small_overrun_is_an_illegal_access);
    ADD_TEST(what_a_setup_leaves_unwritten_is_found);
    ADD_TEST(outputs_that_no_run_wrote_are_pointed_out);
    ADD_TEST(poison_finds_unwritten_and_uninitialized_memory);
    ADD_TEST(the_derived_tolerance_passes_rounding_but_not_a_dropped_element);
    ADD_TEST(contracts_decide_the_exit_status);
    ADD_TEST(every_run_starts_from_the_same_memory);
    ADD_TEST(the_digest_is_that_of_the_outputs_bytes);
    ADD_TEST(device_printf_is_capped_and_stays_text);
    ADD_TEST(the_worst_run_is_saved_as_npy);
    ADD_TEST(until_diff_goes_on_until_a_run_differs);
}
