#include <glib.h>

#include "sim/race/clock.h"

enum { CLOCKS = 6, KEYS = 2048, STEPS = 4000 };

/* Sharing must never let a change to one clock show in another. */
static void clocks_agree_with_plain_arrays(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    static uint32_t plain[CLOCKS][KEYS];
    SbClock *clocks[CLOCKS] = {NULL};
    for (uint32_t step = 1; step <= STEPS; step++) {
        int to = g_rand_int_range(random, 0, CLOCKS), from = g_rand_int_range(random, 0, CLOCKS);
        uint32_t choice = g_rand_int(random) % 16, first = g_rand_int(random) % (KEYS >> g_rand_int(random) % 8) & ~31u,
                 which = g_rand_int(random);
        if (choice == 0) {
            sb_clock_set(&clocks[to], NULL);
            memset(plain[to], 0, sizeof plain[to]);
        } else if (choice < 8) {
            sb_clock_join(&clocks[to], clocks[from]);
            for (int key = 0; key < KEYS; key++)
                plain[to][key] = MAX(plain[to][key], plain[from][key]);
        } else {
            uint32_t time = 1 + g_rand_int(random) % step;
            sb_clock_raise(&clocks[to], first, which, time);
            for (int i = 0; i < 32; i++)
                plain[to][first + i] = MAX(plain[to][first + i], which >> i & 1 ? time : 0);
        }
        for (int key = 0; key < KEYS; key++)
            g_assert_cmpuint(sb_clock_get(clocks[from], key), ==, plain[from][key]);
    }
    for (int i = 0; i < CLOCKS; i++)
        sb_clock_set(&clocks[i], NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sim/clocks_agree_with_plain_arrays", clocks_agree_with_plain_arrays);
    return g_test_run();
}
