/* What the tests run on a GPU, on the simulator: so that CI checks its results, and that samebits' own device code is
 * free of races. */
#include "gpu/backend/hashes.h"
#include "gpu/samples.h"
#include "support/command.h"
#include "support/own_kernels.h"

static void the_digest_equals_libxxhash(void)
{
    const size_t sizes[] = {1,
                            240,
                            241,
                            256,
                            257,
                            1023,
                            1024,
                            1025,
                            1088,
                            4097,
                            5121,
                            SB_CHUNK_SIZE,
                            SB_CHUNK_SIZE + 3,
                            5 * SB_CHUNK_SIZE + 777};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        size_t size = sizes[i];
        g_autofree uint8_t *data = random_bytes(1, size);
        g_autofree uint64_t *hashes = g_malloc0(sb_hashes_size(size));
        SbHashArguments parameter = sb_hash_arguments(0, 0, size, 0);
        const Argument arguments[] = {{offsetof(SbHashArguments, data), data, size},
                                      {offsetof(SbHashArguments, hashes), hashes, sb_hashes_size(size)}};
        simulate_own_kernel(sb_device_ptx, "sb_hash_chunks", sb_hash_blocks(size), SB_DIGEST_THREADS, &parameter,
                            sizeof parameter, arguments, G_N_ELEMENTS(arguments));
        g_assert_cmpstr(sb_digest_text(sb_hashes_digest(hashes, size)).text, ==,
                        sb_digest_text(sb_digest(data, size)).text);
    }
}

static void the_device_tallies_like_the_host(void)
{
    enum { COUNT = 5003 };
    for (SbType type = 0; type < SB_TYPE_COUNT; type++) {
        size_t size = (size_t)COUNT * sb_type_info(type)->size, padded = size / 16 * 16 + 16;
        g_autofree uint8_t *want = random_bytes(2, size), *got = disturbed_copy(3, type, want, COUNT),
                           *varying = g_malloc0(COUNT / 8 + 8);
        g_autofree SbTally *tally = g_new0(SbTally, 1);
        g_autofree char *entry = g_strconcat("sb_compare_", sb_type_info(type)->name, NULL);
        SbComparison parameter = {type, 1, COUNT, {1e-20, 1e-7, 2}, .run = {1}};
        const Argument arguments[] = {{offsetof(SbComparison, want), want, padded},
                                      {offsetof(SbComparison, got), got, padded},
                                      {offsetof(SbComparison, tally), tally, sizeof *tally},
                                      {offsetof(SbComparison, varying), varying, COUNT / 8 + 8}};
        simulate_own_kernel(sb_device_ptx, entry, 2, SB_COMPARE_THREADS, &parameter, sizeof parameter, arguments,
                            G_N_ELEMENTS(arguments));
        assert_like_the_host(&parameter, got, want, tally, varying);
    }
}

static void a_fill_sets_only_its_own_bytes(void)
{
    enum { SIZE = 5000 };
    uint8_t data[SIZE] = {0};
    SbFillArguments parameter = {.size = SIZE - 6, .word = sb_pattern_constant(SB_U16, 0x0201).fixed};
    simulate_own_kernel(sb_device_ptx, "sb_fill", 2, SB_FILL_THREADS, &parameter, sizeof parameter,
                        &(Argument){offsetof(SbFillArguments, address), data, SIZE}, 1);
    for (size_t i = 0; i < SIZE; i++)
        g_assert_cmpuint(data[i], ==, i < SIZE - 6 ? 1 + i % 2 : 0);
}

static void a_cut_zeroes_what_lies_past_the_length(void)
{
    enum { UNIT = 3, MOST = 900, SIZE = UNIT * MOST };
    static const uint16_t lengths[] = {0, 1, 259, MOST, MOST + 1};
    for (size_t k = 0; k < G_N_ELEMENTS(lengths); k++) {
        uint8_t data[SIZE + 1];
        memset(data, 1, sizeof data);
        uint16_t length = lengths[k];
        uint64_t excess = 0;
        SbCutArguments parameter = {.size = SIZE, .unit = UNIT, .length_size = sizeof length, .most = MOST};
        const Argument arguments[] = {{offsetof(SbCutArguments, address), data, sizeof data},
                                      {offsetof(SbCutArguments, length), &length, sizeof length},
                                      {offsetof(SbCutArguments, excess), &excess, sizeof excess}};
        simulate_own_kernel(sb_device_ptx, "sb_cut", 1, SB_FILL_THREADS, &parameter, sizeof parameter, arguments,
                            G_N_ELEMENTS(arguments));
        g_assert_cmpuint(excess, ==, length > MOST ? length : 0);
        for (size_t i = 0; i < sizeof data; i++)
            g_assert_cmpuint(data[i], ==, i < (size_t)UNIT * length || i == SIZE);
    }
}

static void own_code_loads_on_the_oldest_driver(void)
{
    static const char *const files[] = {SB_BINARY_DIR "/src/gpu/backend/device.ptx",
                                        SB_BINARY_DIR "/src/program/injected/tracer.ptx"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *ptx = NULL;
        g_assert_true(g_file_get_contents(files[i], &ptx, NULL, NULL));
        g_assert_nonnull(strstr(ptx, "\n.version 8.0\n"));
    }
}

/* The experiments that test_features.c runs on a GPU. */
static void assert_simulated_as_named(const char *name, size_t count)
{
    g_autofree char *relative = g_strconcat("tests/gpu/", name, NULL), *path = source_path(relative);
    g_autoptr(Command) run = command_run("run", path, "--backend=sim", "--runs=2", NULL);
    assert_status(run, 1);
    g_assert_cmpuint(run->result->kernel_count, ==, count);
    for (const SbVariantResult *variant = run->result->kernels; variant < run->result->kernels + count; variant++)
        g_assert_cmpstr(sb_verdict_names[variant->verdict], ==,
                        g_str_has_prefix(variant->name, "broken_") ? "racy" : "bitwise-reproducible");
}

static void the_simulator_takes_what_a_gpu_takes(void)
{
    assert_simulated_as_named("hopper.yaml", 9);
    assert_simulated_as_named("images.yaml", 17);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(the_digest_equals_libxxhash);
    ADD_TEST(the_device_tallies_like_the_host);
    ADD_TEST(the_simulator_takes_what_a_gpu_takes);
    ADD_TEST(a_fill_sets_only_its_own_bytes);
    ADD_TEST(a_cut_zeroes_what_lies_past_the_length);
    ADD_TEST(own_code_loads_on_the_oldest_driver);
    return g_test_run();
}
