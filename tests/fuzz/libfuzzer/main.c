/* Gives libFuzzer the target that --target=NAME chooses, its seeds, and its mutations beside libFuzzer's own. */
#include <stdint.h>
#include <stdio.h>

#include "fuzz/targets.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

static const FuzzTarget *target;
static GStrv arguments;

static const FuzzTarget *chosen_target(char **argv)
{
    for (const FuzzTarget *each = fuzz_targets; each->name; each++) {
        g_autofree char *option = g_strconcat("--target=", each->name, NULL);
        if (g_strv_contains((const char *const *)argv, option))
            return each;
    }
    fputs("give one of these, and libFuzzer's arguments:\n", stderr);
    for (const FuzzTarget *each = fuzz_targets; each->name; each++)
        fprintf(stderr, "  --target=%s\n", each->name);
    exit(EXIT_FAILURE);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    target = chosen_target(*argv);
    g_auto(GStrv) seeds = fuzz_seed_paths(target);
    g_autofree char *list = g_strjoinv(",", seeds), *option = g_strconcat("-seed_inputs=", list, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (int i = 0; i <= *argc; i++)
        g_strv_builder_add(builder, i < *argc ? (*argv)[i] : option);
    *argv = arguments = g_strv_builder_end(builder);
    ++*argc;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_run(target, data, size);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    if (seed % 4 == 0)
        return LLVMFuzzerMutate(data, size, room);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) input = g_string_new_len((const char *)data, (ssize_t)size);
    target->mutate(input, random);
    memcpy(data, input->str, MIN(input->len, room));
    return MIN(input->len, room);
}
