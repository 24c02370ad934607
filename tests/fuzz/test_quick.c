/* A short pass over every target, with the same mutations each time, that needs no libFuzzer. */
#include "fuzz/targets.h"

static void damaged_input_is_refused_or_does_no_harm(const void *context)
{
    const FuzzTarget *target = context;
    g_auto(GStrv) paths = fuzz_seed_paths(target);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int accepted = 0;
    for (int round = 0; round < target->quick_rounds; round++) {
        g_autoptr(GMappedFile) seed = g_mapped_file_new(paths[round % g_strv_length(paths)], false, NULL);
        g_autoptr(GString) input =
            g_string_new_len(g_mapped_file_get_contents(seed), (ssize_t)g_mapped_file_get_length(seed));
        do
            target->mutate(input, random);
        while (g_rand_boolean(random));
        accepted += fuzz_run(target, input->str, input->len);
    }
    /* Otherwise the seeds have gone stale, and little lies behind the first check. */
    g_test_message("%d of %d were accepted", accepted, target->quick_rounds);
    g_assert_cmpint(accepted, >, target->quick_rounds / 20);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (const FuzzTarget *target = fuzz_targets; target->name; target++) {
        g_autofree char *name = g_strconcat("/", target->name, NULL);
        g_test_add_data_func(name, target, damaged_input_is_refused_or_does_no_harm);
    }
    return g_test_run();
}
