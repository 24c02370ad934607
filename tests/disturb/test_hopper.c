/* How kernels with bulk copies, wgmma and clusters are rewritten. gpu.features runs them. */
#include "gpu/disturb/control.h"
#include "gpu/disturb/rewrite.h"
#include "support/command.h"
#include "support/trial.h"

#define WAIT "mbarrier.try_wait.parity.shared::cta.b64 p, [s], 0;\n"
#define PRODUCT "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {f0, f1, f2, f3}, d, d, 1, 1, 1, 0, 0;\n"

/* The kernel has a line for each statement, and so a site for each. */
static const SbCell *cell_of(Trial *trial, const char *body, int cluster, SbSurvey *survey)
{
    scratch_write(trial->scratch, "k.ptx",
                  sb_pool_printf(trial->pool,
                                 ".version 8.0\n.target sm_90a\n.address_size 64\n"
                                 ".visible .entry k(.param .u64 y) .maxntid 384 .minnctapersm 1\n{\n"
                                 ".shared .align 128 .b8 s[1024]; .reg .pred p; .reg .b32 r; .reg .f32 f<4>; "
                                 ".reg .b64 d;\nld.param.u64 d, [y];\n%s}\n",
                                 body),
                  -1);
    const SbCell *cell =
        must_compile(trial, sb_pool_printf(trial->pool,
                                           "source: k.ptx\nbuffers: {y: {type: f32, count: 4, output: "
                                           "true}}\nlaunch: {kernel: k, grid: 2, cluster: %d, args: [y]}",
                                           cluster))
            ->cells;
    g_assert_true(sb_survey(trial->pool, cell, survey, NULL));
    return cell;
}

static const char *rewritten(Trial *trial, const char *body, int cluster, SbSurvey *survey)
{
    const SbCell *cell = cell_of(trial, body, cluster, survey);
    return g_bytes_get_data(sb_rewrite(trial->pool, cell->code, survey, NULL)->image, NULL);
}

static const char pipeline[] =
    "mov.u32 r, %tid.x; shfl.sync.idx.b32 r, r, 0, 31, -1; setp.lt.u32 p, r, 128; @p bra producer;\n"
    "setmaxnreg.inc.sync.aligned.u32 240;\n"
    "mov.f32 f0, 0.0; mov.f32 f1, 0.0; mov.f32 f2, 0.0; mov.f32 f3, 0.0;\n"
    "wgmma.fence.sync.aligned;\n" PRODUCT "st.shared.u32 [s], 1;\n" PRODUCT
    "wgmma.commit_group.sync.aligned;\nmbarrier.arrive.shared::cta.b64 _, [s+8];\n"
    "wgmma.wait_group.sync.aligned 0;\nst.global.v4.f32 [d], {f0, f1, f2, f3}; ret;\n"
    "producer: setmaxnreg.dec.sync.aligned.u32 24;\nmov.u32 r, %ctaid.x;\n"
    "st.global.u32 [d], r;\ngriddepcontrol.launch_dependents;\n";

static void products_stay_in_flight_and_within_their_registers(void)
{
    g_autoptr(Trial) trial = trial_new();
    SbSurvey survey;
    const char *path = scratch_write(trial->scratch, "rewritten.ptx", rewritten(trial, pipeline, 1, &survey), -1);
    g_autofree char *ptxas = g_find_program_in_path("ptxas");
    if (!ptxas) {
        g_test_skip("ptxas is not on the PATH");
        return;
    }
    const char *argv[] = {ptxas, "-arch=sm_90a", path, "-o", scratch_path(trial->scratch, "k.cubin"), NULL};
    g_autoptr(Command) run = command_spawn((char **)argv);
    assert_status(run, 0);
    /* It says so when it serialises products, or ignores setmaxnreg. */
    g_assert_cmpstr(run->err, ==, "");
    g_assert_cmpstr(run->out, ==, "");
}

static void whole_warps_pause_around_the_products_but_not_among_them(void)
{
    g_autoptr(Trial) trial = trial_new();
    SbSurvey survey;
    cell_of(trial, pipeline, 1, &survey);
    const SbPtxFunction *kernel = survey.module->functions[0];
    g_autoptr(GString) delayed = g_string_new(NULL);
    for (size_t i = 0; i < kernel->instruction_count; i++)
        if (sb_survey_site(&survey, kernel, i) >= 0)
            g_string_append_printf(delayed, "%.9s ", kernel->instructions[i].mnemonic);
    g_assert_cmpstr(delayed->str, ==, "wgmma.fen mbarrier. st.global st.global griddepco ");
    SbControl control;
    for (uint64_t run = 1; run < 20; run++) {
        sb_control_draw(&survey, (SbDisturbRequest){.run = run, .kinds = SB_DISTURB_ALL}, &control);
        g_assert_cmpuint(control.group_shift, >=, 5);
    }
}

static void poison_is_ordered_before_copies_and_other_blocks(void)
{
    g_autoptr(Trial) trial = trial_new();
    SbSurvey survey;
    const char *plain = rewritten(trial, "st.shared.u32 [s], 1;\n", 1, &survey);
    g_assert_true(!strstr(plain, "fence.proxy") && !strstr(plain, "barrier.cluster") && !survey.keeps_block_ids);
    assert_contains(
        rewritten(trial, "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [s], [d], 16, [s+16];\n", 2,
                  &survey),
        "fence.proxy.async;\nbarrier.cluster.arrive;\nbarrier.cluster.wait;\n");
    g_assert_true(survey.keeps_block_ids);
}

static void only_a_plain_wait_cannot_tell_the_time(void)
{
    static const struct {
        const char *body;
        bool sees_order;
    } rows[] = {
        {"again: " WAIT "@p bra done; bra again; done: ret;\n", false},
        {"again: " WAIT "selp.u32 r, 1, 0, p; setp.eq.u32 p, r, 0; @p bra again;\n", false},
        {"barrier.cluster.arrive.relaxed; barrier.cluster.wait.acquire;\n", false},
        {"again: add.u32 r, r, 1; " WAIT "@!p bra again; st.global.u32 [d], r;\n", true},
        {WAIT "@p st.global.u32 [d], 1;\n", true},
    };
    g_autoptr(Trial) trial = trial_new();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        SbSurvey survey;
        cell_of(trial, rows[i].body, 1, &survey);
        g_assert_cmpint(survey.sees_order, ==, rows[i].sees_order);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(products_stay_in_flight_and_within_their_registers);
    ADD_TEST(whole_warps_pause_around_the_products_but_not_among_them);
    ADD_TEST(poison_is_ordered_before_copies_and_other_blocks);
    ADD_TEST(only_a_plain_wait_cannot_tell_the_time);
    return g_test_run();
}
