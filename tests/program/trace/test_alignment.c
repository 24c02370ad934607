/* Pairing the launches of long runs around those that only one of them has. */
#include "program/trace/diverge/alignment.h"
#include "support/command.h"

enum { STEP = 7, COUNT = 7000 * STEP, TUNED_AT = 3 * STEP + 2, EXTRAS = 5000 };

/* The extra launches are of kernels that the steps use too, on other data. */
static void expect_extras_left_out(bool steps_repeat)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbFingerprint *warm = SB_NEW(pool, SbFingerprint, COUNT), *cold = SB_NEW(pool, SbFingerprint, COUNT + EXTRAS);
    for (uint64_t i = 0; i < COUNT; i++)
        warm[i] = cold[i < TUNED_AT ? i : i + EXTRAS] = (SbFingerprint){i % STEP, steps_repeat ? i % STEP : i};
    for (uint64_t i = 0; i < EXTRAS; i++)
        cold[TUNED_AT + i] = (SbFingerprint){i % 3, COUNT + i % 3};
    const uint32_t *forward = sb_align(pool, (const SbFingerprint *[]){warm, cold}, (size_t[]){COUNT, COUNT + EXTRAS});
    const uint32_t *back = sb_align(pool, (const SbFingerprint *[]){cold, warm}, (size_t[]){COUNT + EXTRAS, COUNT});
    for (uint32_t i = 0; i < COUNT; i++) {
        g_assert_cmpuint(forward[i], ==, i < TUNED_AT ? i : i + EXTRAS);
        g_assert_cmpuint(back[forward[i]], ==, i);
    }
}

static void extras_are_left_out_among_unique_results(void)
{
    expect_extras_left_out(false);
}

static void extras_are_left_out_among_steps_that_are_all_alike(void)
{
    expect_extras_left_out(true);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(extras_are_left_out_among_unique_results);
    ADD_TEST(extras_are_left_out_among_steps_that_are_all_alike);
    return g_test_run();
}
