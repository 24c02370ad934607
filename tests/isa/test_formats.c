/* The narrow floating-point formats and the floating-point redux, which need sm_100, against the PTX manual. */
#include <glib.h>
#include <math.h>

#include "sim/isa/redux.h"
#include "sim/isa/scalar.h"

static void each_format_has_its_documented_range(void)
{
    static const struct {
        const char *name;
        double first, second, largest; /* of the codes 0 and 1, and of the last that is a number */
        unsigned numbers;              /* codes without a sign that are not NaN */
    } formats[] = {
        {"e2m1", 0, 0.5, 6, 8},
        {"e2m3", 0, 0.125, 7.5, 32},
        {"e3m2", 0, 0.0625, 28, 32},
        {"ue4m3", 0, 0x1p-9, 448, 127},
        {"ue8m0", 0x1p-127, 0x1p-126, 0x1p127, 255},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        const SbScalar *type = sb_scalar_named(formats[i].name);
        g_assert_cmpfloat(sb_scalar_decode(type, 0), ==, formats[i].first);
        g_assert_cmpfloat(sb_scalar_decode(type, 1), ==, formats[i].second);
        g_assert_cmpuint(sb_scalar_largest(type), ==, formats[i].numbers - 1);
        g_assert_cmpfloat(sb_scalar_decode(type, sb_scalar_largest(type)), ==, formats[i].largest);
        g_assert_true(type->lacks_nan || isnan(sb_scalar_decode(type, formats[i].numbers)));
        for (uint64_t code = 0; code < formats[i].numbers; code++) {
            double value = sb_scalar_decode(type, code);
            g_assert_cmphex(sb_scalar_encode(type, value, SB_UPWARD), ==, code);
            g_assert_cmphex(sb_scalar_encode(type, -value, SB_TOWARD_ZERO), ==, code | type->sign);
        }
    }
}

static uint32_t reduce(const char *mnemonic, const uint32_t *values, size_t count)
{
    SbAtomicOp op;
    g_assert_true(sb_redux_decode(mnemonic, &op));
    uint64_t result = op.is_float ? op.apply(values[0], values[0], 0) : values[0];
    for (size_t i = 1; i < count; i++)
        result = op.apply(result, values[i], 0);
    return (uint32_t)result;
}

static void redux_orders_zeros_and_skips_nans_unless_told(void)
{
    const uint32_t nan = 0xffc00001, minus_zero = SB_F32_SIGN, two = f32_bits(2), minus_three = f32_bits(-3);
    const struct {
        const char *mnemonic;
        size_t count;
        uint32_t values[3], want;
    } cases[] = {
        {"redux.sync.min.f32", 3, {nan, two, minus_three}, minus_three},
        {"redux.sync.max.f32", 3, {minus_three, nan, two}, two},
        {"redux.sync.min.abs.f32", 3, {minus_three, two, nan}, two},
        {"redux.sync.max.abs.f32", 2, {two, minus_three}, f32_bits(3)},
        {"redux.sync.min.f32", 2, {0, minus_zero}, minus_zero},
        {"redux.sync.max.f32", 2, {minus_zero, 0}, 0},
        {"redux.sync.min.NaN.f32", 3, {two, nan, minus_three}, SB_F32_NAN},
        {"redux.sync.max.NaN.f32", 2, {two, minus_three}, two},
        {"redux.sync.min.abs.NaN.f32", 1, {minus_three}, f32_bits(3)},
        {"redux.sync.max.abs.NaN.f32", 2, {nan, two}, SB_F32_NAN},
        {"redux.sync.max.f32", 1, {nan}, SB_F32_NAN},
        {"redux.sync.add.u32", 3, {UINT32_MAX, 2, 3}, 4},
        {"redux.sync.min.s32", 2, {1, UINT32_MAX}, UINT32_MAX},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmphex(reduce(cases[i].mnemonic, cases[i].values, cases[i].count), ==, cases[i].want);
    SbAtomicOp op;
    g_assert_false(sb_redux_decode("redux.sync.add.f32", &op));
    g_assert_false(sb_redux_decode("redux.sync.inc.u32", &op));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/formats/ranges", each_format_has_its_documented_range);
    g_test_add_func("/formats/redux", redux_orders_zeros_and_skips_nans_unless_told);
    return g_test_run();
}
