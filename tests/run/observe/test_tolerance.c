/* The derived tolerance must let every legal order of an atomic sum pass, and still notice lost terms. */
#include "support/command.h"

#define EVEN "i % outputs"
#define SKEWED "floor(outputs ** uniform) - 1"

enum { TILE = 256 };

/* `least_noticed` terms are dropped, of which the first is 1. In a narrow type, one term soon drowns in the rounding.
 */
static const struct {
    const char *type, *values, *bins;
    int outputs, fan_in, least_noticed;
} sums[] = {
    {"f32", "normal", EVEN, 1024, 4, 1},      {"f32", "normal", EVEN, 64, 64, 1},
    {"f32", "normal", EVEN, 1, 8192, 1},      {"f32", "uniform", EVEN, 8, 1024, 1},
    {"f32", "normal", SKEWED, 4096, 2, 1},    {"f32", "uniform", SKEWED, 64, 64, 1},
    {"f16", "normal", EVEN, 1024, 4, 1},      {"f16", "normal", EVEN, 32, 64, 1},
    {"f16", "uniform", EVEN, 256, 16, 1},     {"f16", "normal", EVEN, 8, 1024, TILE},
    {"f16", "normal", SKEWED, 1024, 2, TILE}, {"bf16", "normal", EVEN, 1024, 4, 1},
    {"bf16", "uniform", EVEN, 256, 4, 1},     {"bf16", "normal", EVEN, 128, 64, TILE},
};

static void add_variant(GString *yaml, size_t row, int dropped)
{
    const char *type = sums[row].type;
    g_string_append_printf(yaml,
                           "  sum%zu_%s:\n"
                           "    params: {outputs: %d, n: outputs * %d}\n"
                           "    buffers:\n"
                           "      x: {type: %s, count: n, init: %s if i else 1}\n"
                           "      bin: {type: i32, count: n, init: %s}\n"
                           "      out: {type: %s, count: outputs, init: 0, output: true}\n"
                           "      sums: {type: f64, count: outputs, init: 0}\n"
                           "    launch: [{kernel: scatter<%s>, threads: n, args: [x, bin, out, n, %d]}]\n"
                           "    reference:\n"
                           "      launch:\n"
                           "        - {kernel: scatter_in_double<%s>, threads: n, args: [x, bin, sums, n]}\n"
                           "        - {kernel: round_sums<%s>, threads: outputs, args: [sums, out, outputs]}\n",
                           row, dropped ? "short" : "whole", sums[row].outputs, sums[row].fan_in, type,
                           sums[row].values, sums[row].bins, type, type, dropped, type, type);
}

static void legal_orders_pass_and_lost_terms_do_not(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *source = source_path("tests/run/observe/accumulate.cu");
    g_autoptr(GString) yaml = g_string_new(NULL);
    g_string_printf(yaml, "source: '%s'\ncompiler: nvrtc\nruns: 4\nvariants:\n", source);
    for (size_t row = 0; row < G_N_ELEMENTS(sums); row++) {
        add_variant(yaml, row, 0);
        add_variant(yaml, row, sums[row].least_noticed);
    }
    g_autoptr(Command) run =
        command_run("run", scratch_write(scratch, "sums.yaml", yaml->str, -1), "--backend", "sim", NULL);
    for (size_t row = 0; row < G_N_ELEMENTS(sums); row++) {
        const SbVariantResult *whole = assert_verdict(run, sb_pool_printf(run->pool, "sum%zu_whole", row),
                                                      "within-tolerance", "float-atomic-order");
        assert_verdict(run, sb_pool_printf(run->pool, "sum%zu_short", row), "mismatch", "reference");
        /* Where only a tile is noticed, the report must say so. */
        bool warned = strstr(whole->tolerances[0].basis, "a lost input could pass");
        if (strcmp(sums[row].bins, EVEN) == 0)
            g_assert_cmpint(warned, ==, sums[row].least_noticed > 1);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(legal_orders_pass_and_lost_terms_do_not);
    return g_test_run();
}
