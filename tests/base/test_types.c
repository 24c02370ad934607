#include <glib.h>
#include <math.h>

#include "base/types.h"
#include "model/derived_tolerance.h"
#include "model/poison.h"
#include "model/tally.h"

static void narrow_floats_survive_a_round_trip(void)
{
    for (SbType type = SB_F16; type <= SB_BF16; type++)
        for (uint64_t bits = 0; bits <= UINT16_MAX; bits++) {
            double value = sb_element_value(type, bits);
            if (!isnan(value))
                g_assert_cmphex(sb_float_bits(type, value), ==, bits);
        }
}

static void narrow_floats_round_once_to_even(void)
{
    g_assert_cmphex(sb_float_bits(SB_F16, 1), ==, 0x3c00);
    g_assert_cmphex(sb_float_bits(SB_F16, 1 + 0x1p-11), ==, 0x3c00);
    g_assert_cmphex(sb_float_bits(SB_F16, 1 + 0x1p-11 + 0x1p-40), ==, 0x3c01);
    g_assert_cmphex(sb_float_bits(SB_F16, 65519), ==, 0x7bff);
    g_assert_cmphex(sb_float_bits(SB_F16, 65520), ==, 0x7c00);
    g_assert_cmphex(sb_float_bits(SB_F16, -0x1p-24), ==, 0x8001);
    g_assert_cmphex(sb_float_bits(SB_BF16, 1e300), ==, 0x7f80);
    g_assert_cmphex(sb_float_bits(SB_BF16, 1 + 0x3p-8), ==, 0x3f82);
}

static void eight_bit_floats_follow_the_ocp_formats(void)
{
    static const struct {
        SbType type;
        double value;
        uint64_t bits;
    } rows[] = {
        {SB_E4M3, 1, 0x38},       {SB_E4M3, 1.0625, 0x38}, {SB_E4M3, 1.1875, 0x3a},    {SB_E4M3, 256, 0x78},
        {SB_E4M3, 448, 0x7e},     {SB_E4M3, 480, 0x7e},    {SB_E4M3, -INFINITY, 0xfe}, {SB_E4M3, -0x1p-9, 0x81},
        {SB_E4M3, NAN, 0x7f},     {SB_E5M2, 1, 0x3c},      {SB_E5M2, 57344, 0x7b},     {SB_E5M2, 61440, 0x7c},
        {SB_E5M2, 0x1p-16, 0x01},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        g_assert_cmphex(sb_float_bits(rows[i].type, rows[i].value), ==, rows[i].bits);
}

static void comparisons_read_eight_bit_floats_as_inputs_do(void)
{
    for (SbType type = SB_E4M3; type <= SB_E5M2; type++) {
        for (uint64_t bits = 0; bits <= UINT8_MAX; bits++) {
            double value = sb_element_value(type, bits);
            g_assert_true(sb_is_nan(type, bits) == (isnan(value) != 0));
            if (isfinite(value))
                g_assert_true(sb_finite_value(type, bits) == value && sb_float_bits(type, value) == bits);
        }
        for (uint64_t i = 0; i < 64; i++) {
            g_assert_true(sb_is_nan(type, sb_pattern_element(sb_pattern_poison(type, 0, 0), type, i)));
            g_assert_cmpfloat(sb_element_value(type, sb_pattern_element(sb_pattern_poison(type, 0, 1), type, i)), <,
                              -100);
        }
    }
}

static bool is_close_in_e4m3(double got, double want)
{
    uint64_t bins[SB_BIN_COUNT] = {0};
    bins[sb_bin(1)] = 1000;
    SbToleranceFacts facts = {SB_E4M3, 1000, {64000, 0}, .repeat = 1, .bins = bins, .most = 1};
    SbWorst element = {.got = sb_float_bits(SB_E4M3, got), .want = sb_float_bits(SB_E4M3, want)};
    sb_measure(SB_E4M3, sb_tolerance_derive(facts).tolerance, &element, &(SbSums){0}, (int[SB_METRIC_COUNT]){0});
    return !element.outside;
}

static void an_eight_bit_float_may_be_one_step_off(void)
{
    g_assert_true(is_close_in_e4m3(1.125, 1) && is_close_in_e4m3(NAN, NAN));
    g_assert_false(is_close_in_e4m3(1.25, 1) || is_close_in_e4m3(NAN, 448));
}

static void wide_integers_print_exactly(void)
{
    g_autofree char *largest = sb_element_text(SB_U64, UINT64_MAX), *negative = sb_element_text(SB_I8, 0x80);
    g_assert_cmpstr(largest, ==, "18446744073709551615");
    g_assert_cmpstr(negative, ==, "-128");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/types/narrow-floats-survive-a-round-trip", narrow_floats_survive_a_round_trip);
    g_test_add_func("/types/narrow-floats-round-once-to-even", narrow_floats_round_once_to_even);
    g_test_add_func("/types/eight-bit-floats-follow-the-ocp-formats", eight_bit_floats_follow_the_ocp_formats);
    g_test_add_func("/types/comparisons-read-eight-bit-floats", comparisons_read_eight_bit_floats_as_inputs_do);
    g_test_add_func("/types/an-eight-bit-float-may-be-one-step-off", an_eight_bit_float_may_be_one_step_off);
    g_test_add_func("/types/wide-integers-print-exactly", wide_integers_print_exactly);
    return g_test_run();
}
