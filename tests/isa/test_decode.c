/* What the hardware recording cannot show: spellings, refusals, and the flow of undefined bits. */
#include "sim/isa/catalog.h"
#include "sim/isa/matrix.h"

static void assert_listed_under(void (*list)(GPtrArray *), SbIsaUnit want)
{
    g_autoptr(GPtrArray) mnemonics = g_ptr_array_new_with_free_func(g_free);
    list(mnemonics);
    g_assert_cmpuint(mnemonics->len, >, 0);
    for (unsigned i = 0; i < mnemonics->len; i++) {
        SbIsaUnit unit;
        if (!sb_opcode_unit(mnemonics->pdata[i], &unit) || unit != want)
            g_error("the table of opcodes does not lead to %s", (char *)mnemonics->pdata[i]);
    }
}

static void every_form_has_its_opcode_in_the_table(void)
{
    assert_listed_under(sb_form_list, SB_UNIT_COMPUTE);
    assert_listed_under(sb_atomic_list, SB_UNIT_ATOMIC);
    assert_listed_under(sb_matrix_list, SB_UNIT_MATRIX);
}

static void modifiers_may_come_in_any_order_but_types_may_not(void)
{
    SbForm usual, shuffled;
    g_assert_true(sb_form_decode("cvt.rzi.ftz.sat.u16.f32", 1, &usual));
    g_assert_true(sb_form_decode("cvt.u16.sat.f32.ftz.rzi", 1, &shuffled));
    g_assert_true(usual.execute == shuffled.execute && usual.modifiers.flags == shuffled.modifiers.flags);
    g_assert_false(sb_form_decode("cvt.rzi.ftz.sat.f32.u16", 1, &shuffled));
}

static void an_unknown_form_is_refused_rather_than_guessed(void)
{
    static const char *const mnemonics[] = {
        "add",
        "add.",
        "add..f32",
        "add.rs.f32",
        "add.rn.rz.f32",
        "add.f32.f32",
        "add.sat.u32",
        "add.f128",
        "ad.f32",
        "",
        "add.rn.rn.rn.rn.rn.rn.rn.rn.rn.rn.rn.rn.rn.rn.rn.rn.rn.rn.f32",
    };
    SbForm form;
    for (size_t i = 0; i < G_N_ELEMENTS(mnemonics); i++)
        g_assert_false(sb_form_decode(mnemonics[i], 2, &form));
    g_assert_false(sb_form_decode("add.f32", 3, &form));
    SbIsaUnit unit;
    g_assert_false(sb_opcode_unit("multimem.st.global.f32", &unit));
    SbAtomicOp atomic;
    g_assert_false(sb_atomic_decode("atom.global.cas.b128", true, &atomic));
    SbMatrixOp matrix;
    g_assert_false(sb_matrix_decode("mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32", &matrix));
}

static void qualifiers_do_not_change_an_atomic(void)
{
    SbAtomicOp plain, qualified;
    g_assert_true(sb_atomic_decode("atom.add.f32", true, &plain));
    g_assert_true(sb_atomic_decode("red.global.gpu.release.add.L2::cache_hint.v4.f32", true, &qualified));
    g_assert_true(plain.apply == qualified.apply && qualified.is_float && !qualified.commutes);
    g_assert_true(sb_atomic_decode("atom.shared::cta.max.s64", false, &qualified));
    g_assert_true(qualified.size == 8 && qualified.commutes);
}

static void garbage_in_one_row_of_a_factor_stays_in_that_row(void)
{
    SbMatrixOp op;
    g_assert_true(sb_matrix_decode("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32", &op));
    _Alignas(32) uint32_t defined[SB_WARP_SIZE] = {0}, lower_rows[SB_WARP_SIZE] = {0}, results[4][SB_WARP_SIZE];
    lower_rows[4 * 3 + 1] = 1 << 20; /* in row 8 + 3 */
    sb_matrix_flow(&op, (void *[]){results[0], results[1], results[2], results[3]},
                   (const void *[]){defined, lower_rows, defined, defined, defined, defined, defined});
    for (int index = 0; index < 4; index++)
        for (int lane = 0; lane < SB_WARP_SIZE; lane++)
            g_assert_cmphex(results[index][lane], ==, index >= 2 && lane / 4 == 3 ? UINT32_MAX : 0);
}

static void garbage_reaches_only_the_parts_that_depend_on_it(void)
{
    static const struct {
        const char *mnemonic;
        uint32_t first, second, want;
    } cases[] = {
        {"add.f16x2", 0x10000, 0, 0xffff0000},       {"max.s16x2", 0, 0x8000, 0xffff},
        {"cvt.rn.bf16x2.f32", 1, 0, 0xffff0000},     {"cvt.rn.satfinite.e4m3x2.f32", 0, 1 << 20, 0xff},
        {"set.lt.u32.f16x2", 1, 0, 0xffff},          {"add.u32", 0x400, 0x10000, 0xfffffc00},
        {"cvt.rn.satfinite.e2m1x2.f32", 1, 0, 0xf0}, {"mul.lo.u16", 0xffff0000, 0, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        SbForm form;
        g_assert_true(sb_form_decode(cases[i].mnemonic, 2, &form));
        _Alignas(32) uint32_t first[SB_WARP_SIZE] = {cases[i].first}, second[SB_WARP_SIZE] = {cases[i].second};
        form.spread(&form, (void *[]){first}, (const void *[]){first, second});
        g_assert_cmphex(first[0], ==, cases[i].want);
        g_assert_cmphex(first[1], ==, 0);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/decode/opcodes", every_form_has_its_opcode_in_the_table);
    g_test_add_func("/decode/order", modifiers_may_come_in_any_order_but_types_may_not);
    g_test_add_func("/decode/unknown", an_unknown_form_is_refused_rather_than_guessed);
    g_test_add_func("/decode/atomic-qualifiers", qualifiers_do_not_change_an_atomic);
    g_test_add_func("/decode/spread", garbage_reaches_only_the_parts_that_depend_on_it);
    g_test_add_func("/decode/matrix-flow", garbage_in_one_row_of_a_factor_stays_in_that_row);
    return g_test_run();
}
