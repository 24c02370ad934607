#include "experiment/plan/inputs.h"
#include "support/command.h"
#include "support/trial.h"

#define KERNEL "{kernel: k, grid: 1, args: [x]}"

static Trial *ptx_trial(void)
{
    Trial *trial = trial_new();
    scratch_write(trial->scratch, "k.ptx",
                  ".version 8.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 p) { ret; }\n", -1);
    return trial;
}

static void a_wrong_step_is_refused(void)
{
    static const char *const cases[][2] = {
        {KERNEL ", {fill: bytes, value: 256}", "e.yaml:4: bytes cannot be filled with 256, which does not fit u8"},
        {KERNEL ", {fill: x + 1, count: 8}", "the count of the fill is 8"},
        {KERNEL ", {fill: z}", "'z' is not a buffer"},
        {KERNEL ", {fill: x, valeu: 1}", "did you mean 'value'?"},
        {KERNEL ", {copy: x}", "write {copy: SOURCE, to: TARGET}"},
        {KERNEL ", {copy: bytes, to: x}", "a copy converts nothing"},
        {KERNEL ", {copy: x, to: y}", "the copy has 8 elements, but y has room for 4"},
        {KERNEL ", {copy: x, to: x + 3, count: 4}", "overlap"},
        {KERNEL ", {fill: x}, {kernel: k, grid: 1, dependent: true, args: [x]}", "must follow a kernel"},
        {"{fill: y}", "no kernel"},
        {KERNEL ", {fill: y}", "is given the output y, so it cannot change"},
    };
    g_autoptr(Trial) trial = ptx_trial();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *yaml =
            sb_pool_printf(trial->pool,
                           "source: k.ptx\nbuffers: {x: {type: f32, count: 8}, bytes: {type: u8, count: 4},\n"
                           "  y: {type: f32, count: 4, output: true}}\nlaunch: [%s]\n",
                           cases[i][0]);
        assert_refused(trial, trial_compile(trial, yaml), cases[i][1]);
    }
}

static void a_setup_whose_fill_follows_the_block_runs_in_each_cell(void)
{
#define WITH(value)                                                                       \
    "source: k.cu\nblocks: [32, 64]\nbuffers: {x: {type: f32, count: 8, output: true}}\n" \
    "launch: " KERNEL "\nsetup: [" KERNEL ", {fill: x, value: " value "}]\n"
    g_autoptr(Trial) trial = trial_new();
    g_assert_true(must_plan(trial, WITH("block"))->setup_per_cell);
    g_assert_false(must_plan(trial, WITH("3"))->setup_per_cell);
}

static SbJob *plan_queues(Trial *trial, const char *first, const char *second, const char *holder, const char *rest)
{
    return trial_plan(trial,
                      sb_pool_printf(trial->pool,
                                     "source: k.cu\nlaunch: " KERNEL "\nbuffers:\n"
                                     "  x: {type: u8, count: 4, output: %s}\n  y: {type: f32, count: 4, output: %s}\n"
                                     "  n: {type: u8, count: 3, output: %s}\n%s",
                                     first, second, holder, rest));
}

static void a_length_is_always_compared(void)
{
    static const char *const cases[][4] = {
        {"{length: n}", "{length: n + 2}", "false", "n must be an output that covers them: {offset: 0, count: 3}"},
        {"{length: n + 1}", "true", "{count: 1}", "covers them: {offset: 1, count: 1}"},
        {"{length: y}", "true", "false", "e.yaml:4: the length of x cannot be 'y': y holds no integers"},
        {"{length: n + 3}", "true", "false", "n has no such element"},
        {"{length: x}", "true", "false", "is that output itself"},
        {"{length: n}", "{length: x}", "false", "has a length of its own"},
        {"{length: 3}", "true", "false", "'3' is not a buffer"},
        {"{each: 3}", "true", "false", "each goes with length"},
    };
    g_autoptr(Trial) trial = trial_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(trial, plan_queues(trial, cases[i][0], cases[i][1], cases[i][2], ""), cases[i][3]);
    const SbJob *job = trial_expect(trial, plan_queues(trial, "{length: n + 2}", "{length: n + 1}", "false", ""));
    g_assert_cmpuint(job->cells[0].buffers[2].output_offset, ==, 1);
    g_assert_cmpuint(job->cells[0].buffers[2].output_count, ==, 2);
}

static void a_reference_file_is_cut_to_its_length(void)
{
    g_autoptr(Trial) trial = trial_new();
    scratch_write(trial->scratch, "x.bin", "abcd", 4);
    scratch_write(trial->scratch, "short.bin", "a", 1);
    scratch_write(trial->scratch, "n.bin", "\0\2\0", 3);
    SbJob *job = trial_expect(trial, plan_queues(trial, "{length: n + 1, offset: 1}", "false", "true",
                                                 "reference: {files: {x: x.bin, n: n.bin}}"));
    g_assert_true(sb_inputs_load(job, NULL));
    g_assert_cmpmem(g_bytes_get_data(job->cells[0].buffers[0].expected, NULL), 3, "bc", 3);
    sb_inputs_release(job);

    static const char *const cases[][2] = {
        {"reference: {files: {x: short.bin, n: n.bin}}", "does not go with a length of 2 in n"},
        {"reference: {files: {x: short.bin}}", "so it needs a reference file too"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        job = trial_expect(trial, plan_queues(trial, "{length: n + 1}", "false", "true", cases[i][0]));
        g_assert_false(sb_inputs_load(job, &error));
        assert_contains(error->message, cases[i][1]);
        sb_inputs_release(job);
    }
}

static void a_pointer_that_a_buffer_cannot_hold_is_refused(void)
{
    static const char *const cases[][2] = {
        {"pointers: [y, y, y]", "x cannot hold a pointer at byte 16: that is past its end"},
        {"pointers: {4: y}", "no multiple of 8"},
        {"pointers: {8: y, 0: y}", "must ascend"},
        {"pointers: [y + 5]", "not within the 4 elements of y"},
        {"pointers: [z]", "'z' is not a buffer"},
        {"pointers: [null]", "a pointer"},
        {"pointers: {8: y}, output: {offset: 1}", "that is in its output"},
        {"pointers: [x]", "is given the output y, so it cannot change"},
    };
    g_autoptr(Trial) trial = ptx_trial();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *yaml = sb_pool_printf(trial->pool,
                                          "source: k.ptx\nbuffers: {x: {type: f32, count: 4, %s},\n"
                                          "  y: {type: f32, count: 4, output: true}}\nlaunch: " KERNEL "\n",
                                          cases[i][0]);
        assert_refused(trial, trial_compile(trial, yaml), cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_wrong_step_is_refused);
    ADD_TEST(a_setup_whose_fill_follows_the_block_runs_in_each_cell);
    ADD_TEST(a_pointer_that_a_buffer_cannot_hold_is_refused);
    ADD_TEST(a_length_is_always_compared);
    ADD_TEST(a_reference_file_is_cut_to_its_length);
    return g_test_run();
}
