#include "tcgen05/blocks.h"

#define MMA(rest) "tcgen05.mma.cta_group::1.kind::" rest
#define PAIR(rest) "tcgen05.mma.cta_group::2.kind::" rest
#define SPARSE(rest) "tcgen05.mma.sp.cta_group::1.kind::" rest
#define WS(rest) "tcgen05.mma.ws.cta_group::1.kind::" rest
#define SHAPE(m, n) ((m) / 16U << 24 | (n) / 8U << 17)
#define BIT(n) (UINT64_C(1) << (n))

/* Instruction descriptors. */
enum {
    PLAIN = SHAPE(128, 64),
    TF32 = PLAIN | 1 << 4 | 2 << 7 | 2 << 10,
    S32 = 2 << 4,
    UE8M0 = 1 << 23,
    FP4 = PLAIN | 1 << 7 | 1 << 10,
    IS_SPARSE = 1 << 2,
    TRANSPOSE_A = 1 << 15,
    TRANSPOSE_B = 1 << 16,
};

static void a_mnemonic_says_which_operands_follow(void)
{
    static const struct {
        const char *mnemonic;
        unsigned blocks, lane_mask_words, scale_count;
        bool may_scale_d, sparse;
    } forms[] = {
        {MMA("f16"), 1, 4, 0, true, false},
        {PAIR("tf32.collector::a::lastuse"), 2, 8, 0, true, false},
        {SPARSE("i8"), 1, 4, 0, false, true},
        {WS("f16.collector::b2::fill"), 1, 0, 0, false, false},
        {MMA("mxf8f6f4.block_scale.block32"), 1, 0, 1, false, false},
        {PAIR("mxf4.block_scale"), 2, 0, 2, false, false},
        {MMA("mxf4nvf4.block_scale.block32"), 1, 0, 2, false, false},
        {SPARSE("mxf4nvf4.block_scale.block16"), 1, 0, 4, false, true},
        {"tcgen05.shift.down.cta_group::2", 2, 0, 0, false, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        SbTcgen05Op op;
        g_assert_true(sb_tcgen05_decode(forms[i].mnemonic, &op));
        g_assert_cmpuint(op.blocks, ==, forms[i].blocks);
        g_assert_cmpuint(op.lane_mask_words, ==, forms[i].lane_mask_words);
        g_assert_cmpuint(op.scale_count, ==, forms[i].scale_count);
        g_assert_cmpint(op.may_scale_d, ==, forms[i].may_scale_d);
        g_assert_cmpint(op.sparse, ==, forms[i].sparse);
    }
}

static void other_mnemonics_are_not_decoded(void)
{
    static const char *const mnemonics[] = {
        MMA("f16.ashift"),
        MMA("f16.block_scale"),
        MMA("f16.collector::b0::fill"),
        MMA("mxf4nvf4.block_scale"),
        MMA("mxf4.block_scale.block16"),
        "tcgen05.mma.ws.cta_group::2.kind::f16",
        "tcgen05.mma.kind::f16",
        "tcgen05.cp.cta_group::1.4x256b",
        "tcgen05.cp.cta_group::1.32x128b",
        "tcgen05.cp.cta_group::1.128x128b.b8x16",
        "tcgen05.ld.red.sync.aligned.32x32b.x2.max.f32",
        "tcgen05.ld.sync.aligned.32x32b.x3.b32",
        "tcgen05.ld.sync.aligned.32x32b.x2.unpack::16b.b32",
        "tcgen05.wait::ld.sync.aligned",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mnemonics); i++) {
        g_assert_false(sb_tcgen05_decode(mnemonics[i], &(SbTcgen05Op){0}));
        g_assert_false(sb_tmem_decode(mnemonics[i], &(SbTmemOp){0}));
    }
}

typedef struct {
    const char *mnemonic, *says;
    SbTcgen05Operands operands;
} Refusal;

static void assert_refused(const Refusal *refusals, size_t count, bool unsupported)
{
    for (size_t i = 0; i < count; i++) {
        SbTcgen05Op op;
        SbTcgen05Plan plan;
        g_assert_true(sb_tcgen05_decode(refusals[i].mnemonic, &op));
        const char *problem = sb_tcgen05_plan(&op, &refusals[i].operands, &plan);
        if (!problem || !strstr(problem, refusals[i].says))
            g_assert_cmpstr(problem, ==, refusals[i].says);
        g_assert_cmpint(plan.unsupported, ==, unsupported);
    }
}

static void an_invalid_operand_is_a_fault(void)
{
    static const Refusal refusals[] = {
        {MMA("f16"), "reserved bit", {.instruction = PLAIN | 1 << 6}},
        {MMA("f16"), "sparsity bit", {.instruction = PLAIN | IS_SPARSE}},
        {MMA("tf32"), "a type", {.instruction = PLAIN}},
        {MMA("f16"), "bf16", {.instruction = PLAIN | 1 << 7 | 1 << 10}},
        {MMA("i8"), "negates", {.instruction = PLAIN | S32 | 1 << 13}},
        {MMA("f16"), "an M", {.instruction = SHAPE(256, 64)}},
        {MMA("f16"), "an M", {.instruction = SHAPE(32, 64)}},
        {PAIR("f16"), "an M", {.instruction = SHAPE(64, 64)}},
        {MMA("f16"), "an N", {.instruction = SHAPE(128, 0)}},
        {MMA("f16"), "an N", {.instruction = SHAPE(128, 264)}},
        {PAIR("f16"), "an N", {.instruction = SHAPE(128, 24)}},
        {WS("f16"), "an N", {.instruction = SHAPE(128, 32)}},
        {MMA("i8"), "an N", {.instruction = SHAPE(128, 40) | S32}},
        {MMA("f8f6f4"), "an N", {.instruction = SHAPE(128, 24) | TRANSPOSE_B}},
        {MMA("f16"), "transposes an A", {.instruction = PLAIN | TRANSPOSE_A, .a_in_tmem = true}},
        {MMA("mxf4.block_scale"), "transposes", {.instruction = FP4 | UE8M0 | TRANSPOSE_B}},
        {MMA("mxf4.block_scale"), "ue4m3", {.instruction = FP4}},
        {MMA("mxf4.block_scale"), "scale factor ID", {.instruction = FP4 | UE8M0 | 1 << 4}},
        {MMA("mxf4.block_scale"), "scale factors must", {.instruction = FP4 | UE8M0, .scale_b = 32 << 16}},
        {MMA("mxf4.block_scale"), "512 columns", {.instruction = FP4 | UE8M0, .scale_a = 509}},
        {SPARSE("i8"), "selector", {.instruction = PLAIN | S32 | IS_SPARSE | 1}},
        {SPARSE("f16"), "metadata must", {.instruction = PLAIN | IS_SPARSE, .metadata = 16 << 16}},
        {MMA("f16"), "scale-input-d", {.instruction = PLAIN, .scale_d = 16}},
        {MMA("f16"), "D must start", {.instruction = PLAIN, .d = 16 << 16}},
        {MMA("f16"), "A must start", {.instruction = SHAPE(64, 8), .d = 16 << 16, .a_in_tmem = true}},
        {MMA("f16"), "512 columns", {.instruction = PLAIN, .d = 449}},
        {MMA("f16"), "512 columns", {.instruction = PLAIN, .a = 505, .a_in_tmem = true}},
        {MMA("f16"), "swizzling mode", {.instruction = PLAIN, .a = 3 * BIT(61)}},
        {MMA("f16"), "must be 0", {.instruction = PLAIN, .b = BIT(53)}},
        {MMA("f16"), "base offset", {.instruction = PLAIN, .b = BIT(49)}},
        {MMA("f16"), "32-byte atoms", {.instruction = PLAIN | TRANSPOSE_B, .b = BIT(61)}},
        {MMA("tf32"), "32-byte atoms", {.instruction = TF32 | TRANSPOSE_B, .b = BIT(62)}},
        {"tcgen05.cp.cta_group::1.128x256b", "lane 0", {.d = 32 << 16}},
        {"tcgen05.cp.cta_group::1.128x256b", "512 columns", {.d = 508}},
        {"tcgen05.shift.cta_group::1.down", "a shift must", {.d = 16 << 16}},
        {"tcgen05.shift.cta_group::1.down", "a shift must", {.d = 128 << 16}},
    };
    assert_refused(refusals, G_N_ELEMENTS(refusals), false);
}

static void what_is_not_modelled_is_no_fault(void)
{
    static const Refusal refusals[] = {
        {PAIR("mxf4.block_scale"), "K = 96", {.instruction = FP4 | UE8M0 | 1U << 31}},
        {MMA("f16"), "absolute address", {.instruction = PLAIN, .b = BIT(52) | BIT(62)}},
        {MMA("f16"), "32-byte atoms", {.instruction = PLAIN, .b = BIT(61)}},
        {WS("f16"), "zero-column mask", {.instruction = PLAIN, .zero_columns = BIT(39)}},
        {WS("f16"), "zero-column mask", {.instruction = PLAIN, .zero_columns = BIT(56)}},
        {SPARSE("f16"), "64 rows", {.instruction = SHAPE(64, 8) | IS_SPARSE}},
        {SPARSE("f16"), "selector 0 or 1", {.instruction = PLAIN | IS_SPARSE | 2}},
    };
    assert_refused(refusals, G_N_ELEMENTS(refusals), true);
}

static void meaningless_metadata_is_reported_unless_its_lane_is_disabled(void)
{
    g_autofree Blocks *blocks = blocks_new();
    SbTcgen05Operands operands = {.instruction = PLAIN | S32 | IS_SPARSE, .metadata = 64};
    SbTcgen05Plan plan;
    memset(&blocks->values.cells[0][64], 0x44, 2 * sizeof blocks->values.cells[0][64]);
    blocks->values.cells[0][65][33] = 0x54444444;
    make_plan(SPARSE("i8"), &operands, &plan);
    g_assert_nonnull(execute(&plan, blocks));
    operands.disabled_lanes[1] = 2;
    make_plan(SPARSE("i8"), &operands, &plan);
    g_assert_null(execute(&plan, blocks));
}

#define ADD(test) g_test_add_func("/tcgen05/refusals/" #test, test)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(a_mnemonic_says_which_operands_follow);
    ADD(other_mnemonics_are_not_decoded);
    ADD(an_invalid_operand_is_a_fault);
    ADD(what_is_not_modelled_is_no_fault);
    ADD(meaningless_metadata_is_reported_unless_its_lane_is_disabled);
    return g_test_run();
}
