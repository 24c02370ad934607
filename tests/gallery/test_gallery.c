/* The gallery must show what its comments say. */
#include "support/command.h"

static const struct {
    const char *experiment, *variant, *verdict, *cause;
} expected[] = {
    {"batch_matmul", "adaptive", "within-tolerance", "sweep"},
    {"batch_matmul", "invariant", "bitwise-reproducible", NULL},
    {"failing_assert", "broken", "error", "assert"},
    {"failing_assert", "repaired", "bitwise-reproducible", NULL},
    {"histogram", "atomic", "bitwise-reproducible", NULL},
    {"histogram", "by_bin", "bitwise-reproducible", NULL},
    {"missing_barrier", "broken", "racy", "data-race"},
    {"missing_barrier", "repaired", "bitwise-reproducible", NULL},
    {"rms_norm", "adaptive", "within-tolerance", "sweep"},
    {"rms_norm", "invariant", "bitwise-reproducible", NULL},
    {"scatter_add", "atomic", "within-tolerance", "float-atomic-order"},
    {"scatter_add", "gather", "bitwise-reproducible", NULL},
    {"split_k", "atomic", "within-tolerance", "float-atomic-order"},
    {"split_k", "workspace", "bitwise-reproducible", NULL},
    {"sum", "atomic", "within-tolerance", "float-atomic-order"},
    {"sum", "tree_atomic", "within-tolerance", "float-atomic-order"},
    {"sum", "two_pass", "within-tolerance", "block-size"},
    {"sum", "shuffle", "within-tolerance", "block-size"},
    {"sum", "compensated", "within-tolerance", "block-size"},
    {"sum", "order_independent", "bitwise-reproducible", NULL},
    {"tma_pipeline", "broken", "racy", "data-race"},
    {"tma_pipeline", "repaired", "bitwise-reproducible", NULL},
    {"vector_add", "default", "bitwise-reproducible", NULL},
    {"work_queue", "atomic", "within-tolerance", "atomic-order"},
    {"work_queue", "prefix_sum", "bitwise-reproducible", NULL},
};

static void every_variant_gets_its_verdict_on_the_simulator(void)
{
    g_autofree char *folder = source_path("experiments");
    g_autoptr(Command) command = command_run("run", folder, "--backend", "sim", "--runs", "4", NULL);
    assert_status(command, 1);
    g_assert_cmpuint(command->result->kernel_count, ==, G_N_ELEMENTS(expected));
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const SbVariantResult *variant = &command->result->kernels[i];
        g_assert_cmpstr(variant->experiment, ==, expected[i].experiment);
        g_assert_cmpstr(variant->name, ==, expected[i].variant);
        g_assert_cmpstr(sb_verdict_names[variant->verdict], ==, expected[i].verdict);
        g_assert_cmpstr(variant->cause_count ? sb_cause_names[variant->causes[0]] : NULL, ==, expected[i].cause);
        g_assert_cmpint(variant->passed, ==, variant->verdict != SB_VERDICT_ERROR);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(every_variant_gets_its_verdict_on_the_simulator);
    return g_test_run();
}
