#include "base/types.h"
#include "program/injected/program/ranges.h"
#include "program/injected/replay/element_type.h"
#include "support/command.h"

static void ranges_agree_with_a_map_of_every_byte(void)
{
    enum { BYTES = 200 };
    uint32_t owners[BYTES] = {0};
    SbRanges ranges = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t serial = 1; serial < 2000; serial++) {
        uint64_t start = g_rand_int_range(random, 0, BYTES - 30), end = start + g_rand_int_range(random, 0, 30);
        bool adds = g_rand_boolean(random);
        if (adds)
            sb_ranges_add(&ranges, (SbRange){.start = start, .end = end, .serial = serial});
        else
            sb_ranges_cut(&ranges, start, end);
        for (uint64_t at = 0; at < BYTES; at++) {
            owners[at] = at < start || at >= end ? owners[at] : adds ? serial : 0;
            const SbRange *range = sb_ranges_find(&ranges, at);
            g_assert_cmpuint(range ? range->serial : 0, ==, owners[at]);
        }
    }
    free(ranges.items);
}

static void only_usable_mappings_side_by_side_are_one_allocation(void)
{
    SbRanges ranges = {0};
    const SbRange added[] = {{0, 10, .handle = 1},
                             {10, 20, .handle = 2},
                             {20, 30, .handle = 3, .unreadable = true},
                             {40, 50, .serial = 1},
                             {50, 60, .serial = 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(added); i++)
        sb_ranges_add(&ranges, added[i]);
    g_assert_cmpuint(sb_ranges_last_joined(&ranges, sb_ranges_find(&ranges, 5))->end, ==, 20);
    g_assert_cmpuint(sb_ranges_last_joined(&ranges, sb_ranges_find(&ranges, 45))->end, ==, 50);
    free(ranges.items);
}

typedef enum { ROUNDING, UNRELATED } Difference;

static uint64_t draw(GRand *random, SbType type, double scale)
{
    double value = scale * (g_rand_double(random) + g_rand_double(random) - 1);
    return sb_type_is_float(type) ? sb_float_bits(type, value) : (uint64_t)fabs(value);
}

static const char *inferred(SbType type, double scale, Difference difference, size_t count, const char *signature)
{
    enum { MOST = 512 };
    g_autoptr(GRand) random = g_rand_new_with_seed(count);
    uint64_t got[MOST] = {0}, want[MOST] = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = draw(random, type, scale);
        sb_element_set(type, want, i, bits);
        sb_element_set(type, got, i,
                       difference == ROUNDING ? bits + g_rand_int_range(random, count == 1, 4)
                                              : draw(random, type, scale));
    }
    SbWordPair pairs[MOST];
    SbTypeEvidence evidence = {signature, 1, pairs, 0, count * sb_type_info(type)->size};
    for (size_t i = 0; i < MOST; i++)
        if (got[i] != want[i])
            pairs[evidence.pair_count++] = (SbWordPair){got[i], want[i]};
    SbType found;
    return sb_infer_type(evidence, &found) == SB_TYPED_NOT ? "none" : sb_type_info(found)->name;
}

static void floats_are_told_by_their_values(void)
{
    const double scales[] = {0.01, 1, 300};
    for (SbType type = SB_F16; type <= SB_F64; type++)
        for (size_t i = 0; i < G_N_ELEMENTS(scales); i++)
            g_assert_cmpstr(inferred(type, scales[i], ROUNDING, 400, NULL), ==, sb_type_info(type)->name);
    g_assert_cmpstr(inferred(SB_F32, 1, UNRELATED, 400, NULL), ==, "f32");
    g_assert_cmpstr(inferred(SB_F32, 100, ROUNDING, 1, NULL), ==, "f32");
    g_assert_cmpstr(inferred(SB_F64, 100, ROUNDING, 1, "sum<double>(Arguments)"), ==, "f64");
}

/* As floats they would be a few steps apart, and so within any tolerance. */
static void integers_are_never_taken_for_floats(void)
{
    const SbType types[] = {SB_I32, SB_I64};
    const double scales[] = {10, 30000, 1e7};
    const size_t counts[] = {1, 3, 400};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(scales); j++)
            for (size_t k = 0; k < G_N_ELEMENTS(counts); k++)
                g_assert_cmpstr(inferred(types[i], scales[j], ROUNDING, counts[k], "count<float>(Arguments)"), ==,
                                "none");
}

static void the_signature_comes_first(void)
{
    g_assert_cmpstr(inferred(SB_F32, 1, ROUNDING, 400, "f<a, b>(Pair<int, int>, unsigned int*, float*)"), ==, "u32");
    g_assert_cmpstr(inferred(SB_F16, 1, ROUNDING, 1, "f(void (*)(int, int), c10::Half*)"), ==, "f16");
    g_assert_cmpstr(inferred(SB_F32, 1, ROUNDING, 400, "f(int*, void*)"), ==, "f32");
    g_assert_cmpstr(inferred(SB_F32, 1, ROUNDING, 400, "f(int*)"), ==, "f32");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(ranges_agree_with_a_map_of_every_byte);
    ADD_TEST(only_usable_mappings_side_by_side_are_one_allocation);
    ADD_TEST(floats_are_told_by_their_values);
    ADD_TEST(integers_are_never_taken_for_floats);
    ADD_TEST(the_signature_comes_first);
    return g_test_run();
}
