#include "run/observe/hardware.h"

#define KERNELS "tests/cli/kernels.cu"
#define X_AND_Y                                                                                                      \
    "runs: 3\nblocks: [64]\nbuffers: {x: {type: f32, count: 200, init: normal}, y: {type: f32, count: 200, output: " \
    "true}}\n"

static const SbMethod plain = {0}, disturbed = {.disturbs = true};

static const SbFinding *only_finding(const SbVariantResult *variant, SbCause cause, const char *evidence)
{
    g_assert_cmpuint(variant->findings.count, ==, 1);
    const SbFinding *finding = variant->findings.items;
    g_assert_cmpstr(sb_cause_names[finding->cause], ==, sb_cause_names[cause]);
    g_assert_cmpstr(finding->evidence, ==, evidence);
    return finding;
}

static void poison_shows_which_elements_are_never_written(void)
{
    g_autoptr(Trial) trial = trial_new();
    const SbVariantResult *variant =
        observe_like_a_gpu(trial, KERNELS, X_AND_Y "launch: [{kernel: twice, threads: 200, args: [x, y, 197]}]", plain);
    g_assert_cmpstr(only_finding(variant, SB_CAUSE_UNWRITTEN_OUTPUT, SB_EVIDENCE_POISON)->message, ==,
                    "3 of the 200 elements of y are never written, from y[197] to y[199]");
    const SbOutputResult *y = variant->cells[0].plain.outputs;
    g_assert_true(y->varying->count == 3 && y->varying->first == 197 && y->nans == 3);
}

static void poison_shows_which_buffer_is_read_before_it_is_written(void)
{
    g_autoptr(Trial) trial = trial_new();
    const SbVariantResult *variant = observe_like_a_gpu(
        trial, KERNELS,
        X_AND_Y
        "variants: {v: {buffers: {x: {init: null}}, launch: [{kernel: twice, threads: 200, args: [x, y, 200]}]}}",
        plain);
    g_assert_cmpstr(only_finding(variant, SB_CAUSE_UNINITIALIZED_READ, SB_EVIDENCE_POISON)->subject, ==, "x");
}

static void poison_shows_what_the_setup_left_unwritten(void)
{
    g_autoptr(Trial) trial = trial_new();
    const SbVariantResult *variant = observe_like_a_gpu(
        trial, KERNELS,
        X_AND_Y
        "variants: {v: {buffers: {w: {type: f32, count: 200}}, setup: {kernel: twice, threads: 200, args: [x, w, 100]},"
        " launch: {kernel: twice, threads: 200, args: [w, y, 200]}}}",
        plain);
    g_assert_cmpstr(only_finding(variant, SB_CAUSE_UNINITIALIZED_READ, SB_EVIDENCE_POISON)->subject, ==, "w");
    g_assert_cmpuint(variant->cells[0].plain.spread.distinct, ==, 1);
}

static void outputs_that_keep_their_initial_contents_are_noticed(void)
{
    static const char *const inits[] = {"null", "7", "normal"};
    g_autoptr(Trial) trial = trial_new();
    for (size_t i = 0; i < G_N_ELEMENTS(inits); i++)
        for (int written = 0; written <= 1; written++) {
            const char *yaml = sb_pool_printf(trial->pool,
                                              X_AND_Y "variants: {v: {buffers: {y: {count: 5000, init: %s}}, launch: "
                                                      "{kernel: twice, threads: 1, args: [x, y + 4999, %d]}}}",
                                              inits[i], written);
            g_assert_cmpint(sb_variant_wrote_nothing(observe_like_a_gpu(trial, KERNELS, yaml, disturbed)), ==,
                            !written);
        }
}

#define THREE_TAP(kernel)                                                                                         \
    "runs: 4\nblocks: [32]\nbuffers: {x: {type: f32, count: 192, init: uniform}, lengths: {type: i32, count: 3, " \
    "init: 9},\n"                                                                                                 \
    "  out: {type: f32, count: 192, output: true}}\nlaunch: [{kernel: " kernel ", grid: 3, args: [x, lengths, out]}]"

static void poisoned_shared_memory_shows_only_where_it_matters(void)
{
    g_autoptr(Trial) trial = trial_new();
    const char *source = "tests/cases/ragged-rows-three-tap/kernel.cu";
    const SbVariantResult *variant = observe_like_a_gpu(trial, source, THREE_TAP("filter_weight"), disturbed);
    g_assert_cmpstr(only_finding(variant, SB_CAUSE_UNINITIALIZED_READ, SB_EVIDENCE_DISTURBED)->subject, ==,
                    "shared memory");

    variant = observe_like_a_gpu(trial, source, THREE_TAP("filter_select"), disturbed);
    g_assert_cmpint(variant->verdict, ==, SB_VERDICT_BITWISE);
    g_assert_cmpint(variant->checks.disturbance, ==, SB_CHECK_DONE);
    g_assert_cmpuint(variant->cells[0].disturbed.runs, ==, 4);
    g_assert_true(sb_digest_equal(variant->cells[0].disturbed.spread.digests[0].digest,
                                  variant->cells[0].plain.spread.digests[0].digest));
}

static void a_result_that_depends_on_timing_without_atomics_is_a_race(void)
{
    g_autoptr(Trial) trial = trial_new();
    const SbVariantResult *variant =
        observe_like_a_gpu(trial, "tests/cases/table-scatter-update/kernel.cu",
                           "runs: 6\nblocks: [64]\nbuffers: {keys: {type: i32, count: 256, init: i % 16}, values: "
                           "{type: f32, count: 256, init: i},\n"
                           "  table: {type: f32, count: 16, init: 0, output: true}}\nlaunch: [{kernel: "
                           "apply_updates_before, threads: 256, args: [keys, values, table, 256]}]",
                           disturbed);
    g_assert_cmpuint(variant->cells[0].plain.spread.distinct, ==, 1);
    const SbFinding *finding = only_finding(variant, SB_CAUSE_DATA_RACE, SB_EVIDENCE_DISTURBED);
    bool names_the_store = false;
    for (size_t i = 0; i < finding->site_count; i++)
        names_the_store |= finding->sites[i].line == 8;
    g_assert_true(names_the_store);
}

static void one_with_atomics_is_not_called_a_bug(void)
{
    g_autoptr(Trial) trial = trial_new();
    const SbVariantResult *variant =
        observe_like_a_gpu(trial, KERNELS,
                           X_AND_Y "variants: {v: {runs: 8, buffers: {y: {count: 1, init: 0}}, "
                                   "launch: [{kernel: sum, threads: 200, args: [x, y, 200]}]}}",
                           disturbed);
    g_assert_cmpint(variant->verdict, ==, SB_VERDICT_WITHIN_TOLERANCE);
    only_finding(variant, SB_CAUSE_UNEXPLAINED, SB_EVIDENCE_DISTURBED);
}

static void an_output_whose_size_follows_the_block_is_said_not_to_be_compared(void)
{
    g_autoptr(Trial) trial = trial_new();
    const SbVariantResult *variant =
        observe_like_a_gpu(trial, KERNELS,
                           X_AND_Y "variants: {v: {blocks: [32, 64], buffers: {y: {count: block}}, launch: [{kernel: "
                                   "twice, grid: 1, args: [x, y, block]}]}}",
                           plain);
    g_assert_true(variant->contracts[SB_CONTRACT_RUN_TO_RUN] && !variant->contracts[SB_CONTRACT_BITWISE]);
    g_assert_cmpuint(variant->notes.count, ==, 1);
    assert_contains(variant->notes.items[0].message,
                    "y has 32 elements with a block of 32 and 64 with 64, so its values were not compared");
}

static void without_plain_runs_the_undisturbed_one_sets_the_pace(void)
{
    g_autoptr(Trial) trial = trial_new();
    const char *yaml = X_AND_Y "timeout: 20\nlaunch: [{kernel: twice, threads: 200, args: [x, y, 200]}]";
    Pace pace = {.seconds = 5};
    const SbVariantResult *variant =
        observe_at_a_pace(trial, KERNELS, yaml, (SbMethod){.skips_plain = true, .disturbs = true}, &pace);
    g_assert_cmpint(variant->verdict, ==, SB_VERDICT_BITWISE);
    g_assert_cmpuint(pace.visit_mask, >, 0);
    g_assert_cmpfloat(pace.timeout, >, 20);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(poison_shows_what_the_setup_left_unwritten);
    ADD_TEST(outputs_that_keep_their_initial_contents_are_noticed);
    ADD_TEST(poison_shows_which_elements_are_never_written);
    ADD_TEST(poison_shows_which_buffer_is_read_before_it_is_written);
    ADD_TEST(poisoned_shared_memory_shows_only_where_it_matters);
    ADD_TEST(a_result_that_depends_on_timing_without_atomics_is_a_race);
    ADD_TEST(one_with_atomics_is_not_called_a_bug);
    ADD_TEST(an_output_whose_size_follows_the_block_is_said_not_to_be_compared);
    ADD_TEST(without_plain_runs_the_undisturbed_one_sets_the_pace);
    return g_test_run();
}
