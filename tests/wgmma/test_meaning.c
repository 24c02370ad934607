/* What a recording cannot show of wgmma.mma_async: decoding, bad operands, undefined bits, and accuracy. */
#include <math.h>

#include "support/files.h"
#include "wgmma/probe.h"

static SbWgmmaOp decode(const char *rest)
{
    g_autofree char *mnemonic = g_strconcat("wgmma.mma_async.sync.aligned.", rest, NULL);
    SbWgmmaOp op;
    g_assert_true(sb_wgmma_decode(mnemonic, &op));
    return op;
}

static void qualifiers_may_follow_the_types(void)
{
    SbWgmmaOp op = decode("m64n48k32.s32.s8.u8.satfinite");
    g_assert_true(op.saturates && op.a->is_signed && !op.b->is_signed);
    g_assert_cmpuint(op.accumulator_count, ==, 24);
}

static void other_forms_are_refused(void)
{
    static const char *const forms[] = {
        "f32.f16.f16",
        "m64n0k16.f32.f16.f16",
        "m64n12k16.f32.f16.f16",
        "m64n264k16.f32.f16.f16",
        "m64n8k32.f32.f16.f16",
        "m128n8k16.f32.f16.f16",
        "m64n8k16.f16.bf16.bf16",
        "m64n8k16.f32.f16.bf16",
        "m64n40k32.s32.s8.s8",
        "m64n8k256.s32.b1.b1",
        "m64n8k16x.f32.f16.f16",
        "sp.m64n8k16.f32.f16.f16",
        "m64n8k16.f32.f16.f16.satfinite",
        "m64n8k256.s32.b1.b1.xor.popc",
        "sp.m64n8k512.s32.b1.b1.and.popc",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *mnemonic = g_strconcat("wgmma.mma_async.sync.aligned.", forms[i], NULL);
        SbWgmmaOp op;
        if (sb_wgmma_decode(mnemonic, &op))
            g_error("%s was accepted", mnemonic);
    }
}

static void a_negative_offset_is_invalid(void)
{
    SbWgmmaOp op = decode("m64n16k16.f32.f16.f16");
    uint32_t addresses[SB_WGMMA_MOST_B_CHUNKS];
    uint64_t descriptor = 0x100 | 8 << 16;
    g_assert_null(sb_wgmma_b_chunks(&op, descriptor | UINT64_C(16) << 32, false, addresses));
    assert_contains(sb_wgmma_b_chunks(&op, descriptor | UINT64_C(0x3ff0) << 32, false, addresses), "negative");
}

static void only_selected_metadata_must_be_valid(void)
{
    SbWgmmaOp half = decode("sp.m64n8k32.f32.f16.f16"), single = decode("sp.m64n8k16.f32.tf32.tf32");
    SbWgmmaOp byte = decode("sp.m64n8k64.s32.s8.s8");
    uint32_t metadata[32];
    for (int lane = 0; lane < 32; lane++)
        metadata[lane] = 0x4e4e4e4e;
    metadata[31] = 0x5e4e4e4e;
    g_assert_null(sb_wgmma_check_metadata(&half, 0, metadata));
    assert_contains(sb_wgmma_check_metadata(&half, 1, metadata), "same place");
    assert_contains(sb_wgmma_check_metadata(&byte, 0, metadata), "same place");
    metadata[31] = 0x1e4e4e4e;
    g_assert_null(sb_wgmma_check_metadata(&half, 1, metadata));
    g_assert_null(sb_wgmma_check_metadata(&single, 0, metadata));
    assert_contains(sb_wgmma_check_metadata(&single, 1, metadata), "tf32");
}

/* Turns about one element in 256 into a NaN, and marks one of its bits. */
static void spoil(GRand *random, const SbScalar *type, size_t size, void *values, void *masks)
{
    size_t width = type->bits > 16 ? 4 : type->bits / 8;
    for (size_t i = 0; i < size / width / 256; i++) {
        size_t at = width * g_rand_int_range(random, 0, (int)(size / width));
        memset((uint8_t *)values + at, 0xff, width);
        ((uint8_t *)masks)[at + width - 1] = 1 << i % 8;
    }
}

static void check_flow(const Probe *probe, GRand *random)
{
    static Operands operands, masks;
    static uint8_t shared[SHARED_SIZE], shared_masks[SHARED_SIZE];
    const SbWgmmaOp *op = &probe->op;
    memcpy(shared, probe_operands(probe, CASE_EXACT, &operands), SHARED_SIZE);
    memset(shared_masks, 0, sizeof shared_masks);
    memset(&masks, 0, sizeof masks);
    spoil(random, op->a, SHARED_SIZE, shared, shared_masks);
    spoil(random, op->a, sizeof operands.a, operands.a, masks.a);
    spoil(random, op->d, sizeof operands.d, operands.d, masks.d);
    probe_flow(probe, &operands, shared_masks, &masks);
    probe_evaluate(probe, shared, &operands);
    for (int i = 0; i < op->accumulator_count; i++) {
        for (int thread = 0; thread < THREADS; thread++) {
            uint32_t expected = 0;
            for (unsigned shift = 0; shift < 32; shift += op->d->bits)
                if (isnan(sb_scalar_decode(op->d, operands.d[i][thread] >> shift)))
                    expected |= op->d->mask << shift;
            g_assert_cmphex(masks.d[i][thread], ==, expected);
        }
    }
}

static void undefined_bits_spread_as_nans_do(void)
{
    g_autoptr(GPtrArray) probes = probes_all();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned i = 0; i < probes->len; i++) {
        const Probe *probe = probes->pdata[i];
        if (sb_scalar_is_float(probe->op.d) && probe->op.n <= 64)
            check_flow(probe, random);
    }
}

static void undefined_metadata_spoils_its_row(void)
{
    static Operands operands, masks;
    static const uint8_t shared_masks[SHARED_SIZE];
    Probe probe = {.name = "metadata", .op = decode("sp.m64n8k64.s32.s8.s8")};
    probe_operands(&probe, CASE_EXACT, &operands);
    masks.metadata[32 + 7] = 1; /* warp 1, row 1 + 8 */
    probe_flow(&probe, &operands, shared_masks, &masks);
    for (int i = 0; i < probe.op.accumulator_count; i++)
        for (int thread = 0; thread < THREADS; thread++)
            g_assert_cmphex(masks.d[i][thread], ==, i >= 2 && thread / 4 == 9 ? UINT32_MAX : 0);
}

static void fill_real(GRand *random, const SbScalar *type, size_t count, uint8_t *bytes, double *values)
{
    size_t width = type->bits > 16 ? 4 : type->bits / 8;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = sb_scalar_encode(type, g_rand_double_range(random, -4, 4), SB_NEAREST_EVEN);
        values[i] = sb_scalar_decode(type, bits);
        bits <<= 8 * width - type->bits;
        memcpy(bytes + i * width, &bits, width);
    }
}

/* The worst error of one product, as a share of the sum of its terms' magnitudes. */
static double worst_error(const SbWgmmaOp *op, GRand *random)
{
    static uint8_t a_bytes[16 * 32], b_bytes[256 * 32];
    static double a[16 * 32], b[256 * 32];
    static uint32_t d[SB_WGMMA_MOST_ACCUMULATORS][32];
    void *rows[SB_WGMMA_MOST_ACCUMULATORS];
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        rows[i] = d[i];
    fill_real(random, op->a, (size_t)16 * op->k, a_bytes, a);
    fill_real(random, op->b, (size_t)op->n * op->k, b_bytes, b);
    sb_wgmma_compute(op, &(SbWgmmaOptions){0}, &(SbWgmmaFactors){.a_bytes = a_bytes, .b_bytes = b_bytes}, rows);
    double worst = 0;
    for (unsigned i = 0; i < op->accumulator_count; i++) {
        for (unsigned lane = 0; lane < 32; lane++) {
            unsigned row = i / 2 % 2 * 8 + lane / 4, column = i / 4 * 8 + lane % 4 * 2 + i % 2;
            double exact = 0, magnitude = 0;
            for (unsigned k = 0; k < op->k; k++) {
                exact += a[row * op->k + k] * b[column * op->k + k];
                magnitude += fabs(a[row * op->k + k] * b[column * op->k + k]);
            }
            worst = MAX(worst, fabs(as_f32(d[i][lane]) - exact) / magnitude);
        }
    }
    return worst;
}

static void real_products_are_close_to_exact(void)
{
    static const struct {
        const char *form;
        double bound;
    } forms[] = {
        {"m64n256k16.f32.f16.f16", 0x1p-22},   {"m64n256k16.f32.bf16.bf16", 0x1p-22},
        {"m64n256k8.f32.tf32.tf32", 0x1p-22},  {"m64n256k32.f32.e4m3.e4m3", 0x1p-12},
        {"m64n256k32.f32.e5m2.e5m2", 0x1p-12},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        SbWgmmaOp op = decode(forms[i].form);
        double error = worst_error(&op, random);
        g_test_message("%s: %.2g", forms[i].form, error);
        g_assert_cmpfloat(error, <, forms[i].bound);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/meaning/qualifier-order", qualifiers_may_follow_the_types);
    g_test_add_func("/meaning/other-forms", other_forms_are_refused);
    g_test_add_func("/meaning/negative-offset", a_negative_offset_is_invalid);
    g_test_add_func("/meaning/metadata", only_selected_metadata_must_be_valid);
    g_test_add_func("/meaning/flow", undefined_bits_spread_as_nans_do);
    g_test_add_func("/meaning/metadata-flow", undefined_metadata_spoils_its_row);
    g_test_add_func("/meaning/accuracy", real_products_are_close_to_exact);
    return g_test_run();
}
