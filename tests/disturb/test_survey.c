#include "gpu/disturb/control.h"
#include "support/command.h"
#include "support/trial.h"

static SbSurvey survey_of(Trial *trial, const char *kernel, const char *args)
{
    g_autofree char *source = source_path("tests/cli/kernels.cu");
    g_autofree char *yaml = g_strdup_printf(
        "source: '%s'\narchs: [sm_80]\nbuffers: {y: {type: f32, count: 9, output: true}, u: {type: u32, count: 1}}\n"
        "launch: [{kernel: %s, grid: 9, args: [%s]}]",
        source, kernel, args);
    SbSurvey survey;
    g_assert_true(sb_survey(trial->pool, must_compile(trial, yaml)->cells, &survey, NULL));
    return survey;
}

static unsigned kinds_over_runs(const SbSurvey *survey)
{
    unsigned kinds = 0;
    SbControl control;
    for (uint64_t run = 1; run < 20; run++)
        kinds |= sb_control_draw(survey, (SbDisturbRequest){.run = run, .kinds = SB_DISTURB_ALL}, &control);
    return kinds;
}

static void blocks_that_wait_for_each_other_keep_their_ids(void)
{
    g_autoptr(Trial) trial = trial_new();
    SbSurvey waiting = survey_of(trial, "in_order", "y, u"), adding = survey_of(trial, "sum", "y, y, 9");
    g_assert_cmphex(kinds_over_runs(&waiting), ==, SB_DISTURB_ALL & ~SB_DISTURB_SHUFFLE);
    g_assert_cmphex(kinds_over_runs(&adding), ==, SB_DISTURB_ALL);
}

static void only_atomics_and_polls_may_see_the_order(void)
{
    g_autoptr(Trial) trial = trial_new();
    SbSurvey adding = survey_of(trial, "sum", "y, y, 9");
    g_assert_true(adding.sees_order && adding.float_atomic_count == 1 && adding.atomics[0].line == 9);
    g_assert_false(survey_of(trial, "twice", "y, y, 9").sees_order);
}

/* Which of the kernel's stores, in order, may let lanes sleep apart. */
static char *free_stores(const char *body)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const char *ptx = sb_pool_printf(
        pool, ".version 7.0\n.target sm_80\n.address_size 64\n.entry k()\n{\n.reg .pred p;\n.reg .b32 a;\n%s\n}", body);
    SbCode code = {sb_pool_own_bytes(pool, g_bytes_new_static(ptx, strlen(ptx))), true, .path = "k.ptx"};
    const SbPtxFunction *kernel = sb_ptx_parse(pool, &code, code.path, NULL)->functions[0];
    GString *marks = g_string_new(NULL);
    for (size_t i = 0; i < kernel->instruction_count; i++)
        if (g_str_has_prefix(kernel->instructions[i].mnemonic, "st."))
            g_string_append_c(marks, i >= sb_first_free_instruction(kernel) ? 'y' : 'n');
    return g_string_free(marks, false);
}

static void lanes_sleep_apart_only_where_they_need_not_meet_again(void)
{
#define STORE "st.shared.b32 [a], a;"
    static const char *const rows[][2] = {
        {STORE "bar.sync 0;" STORE, "ny"},         {"L: bar.sync 0;" STORE "@p bra L;" STORE, "ny"},
        {"bar.sync 0; L:" STORE "@p bra L;", "y"}, {"L: bar.sync 0; M:" STORE "@p bra L;" STORE "@p bra M;", "nn"},
        {STORE "activemask.b32 a;", "n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *marks = free_stores(rows[i][0]);
        g_assert_cmpstr(marks, ==, rows[i][1]);
    }
}

static void pauses_are_thinned_out_only_in_long_kernels(void)
{
    SbSurvey survey = {0};
    SbControl quick, slow;
    sb_control_draw(&survey, (SbDisturbRequest){.run = 1, .plain_seconds = 1e-5}, &quick);
    sb_control_draw(&survey, (SbDisturbRequest){.run = 1, .plain_seconds = 1}, &slow);
    g_assert_cmpuint(quick.visit_mask, ==, 0);
    g_assert_cmpuint(slow.visit_mask, ==, 15);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(blocks_that_wait_for_each_other_keep_their_ids);
    ADD_TEST(only_atomics_and_polls_may_see_the_order);
    ADD_TEST(lanes_sleep_apart_only_where_they_need_not_meet_again);
    ADD_TEST(pauses_are_thinned_out_only_in_long_kernels);
    return g_test_run();
}
