#include <glib.h>
#include <math.h>

#include "base/types.h"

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
    g_test_add_func("/types/wide-integers-print-exactly", wide_integers_print_exactly);
    return g_test_run();
}
