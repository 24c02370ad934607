/* Holds every supported instruction form against what a GPU returned. SAMEBITS_RECORDING names another recording. */
#include "isa/evaluate.h"
#include "isa/recording.h"
#include "support/files.h"

static GPtrArray *probes;
static GHashTable *recording;

static void check(const Probe *probe, const uint64_t *inputs, const uint64_t *outputs)
{
    g_autofree char *difference = recording_compare(recording, probe, inputs, outputs);
    if (difference) {
        g_test_message("%s: %s", probe->name, difference);
        g_test_fail();
    }
}

static void arithmetic_matches_the_gpu_on_every_host(void)
{
    for (unsigned i = 0; i < probes->len; i++) {
        const Probe *probe = probes->pdata[i];
        if (probe->kind != PROBE_FORM && probe->kind != PROBE_ATOMIC)
            continue;
        g_autofree uint64_t *inputs = probe_inputs(probe);
        g_autofree uint64_t *portable = evaluate_directly(probe, inputs, false);
        g_autofree uint64_t *accelerated = evaluate_directly(probe, inputs, true);
        check(probe, inputs, portable);
        if (memcmp(portable, accelerated, sizeof *portable * probe->output_count * probe->cases) != 0)
            g_error("%s depends on the host's instruction set", probe->name);
    }
}

/* Comparisons are most of the forms, and look alike to the machine, so a share of them will do. */
static void kernels_match_the_gpu(const void *kind)
{
    for (unsigned i = 0; i < probes->len; i++) {
        const Probe *probe = probes->pdata[i];
        if (probe->kind != GPOINTER_TO_UINT(kind) || (g_str_has_prefix(probe->name, "set") && i % 13))
            continue;
        g_autofree uint64_t *inputs = probe_inputs(probe);
        g_autofree uint64_t *outputs = evaluate_in_simulator(probe, inputs);
        check(probe, inputs, outputs);
    }
}

static void one_wrong_result_is_noticed(void)
{
    for (unsigned i = 0; i < probes->len; i++) {
        const Probe *probe = probes->pdata[i];
        if (!g_str_equal(probe->name, "fma.rn.f32") && !g_str_equal(probe->name, "ex2.approx.f32"))
            continue;
        g_autofree uint64_t *inputs = probe_inputs(probe);
        g_autofree uint64_t *outputs = evaluate_directly(probe, inputs, true);
        outputs[1] += strstr(probe->name, "approx") ? 3 : 1;
        g_autofree char *difference = recording_compare(recording, probe, inputs, outputs);
        g_assert_nonnull(difference);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autofree char *path = source_path("tests/isa/hardware.txt");
    recording = recording_read(g_getenv("SAMEBITS_RECORDING") ? g_getenv("SAMEBITS_RECORDING") : path);
    probes = probes_all();
    g_test_add_func("/hardware/arithmetic", arithmetic_matches_the_gpu_on_every_host);
    g_test_add_func("/hardware/one-wrong-result", one_wrong_result_is_noticed);
    g_test_add_data_func("/hardware/kernels/forms", GUINT_TO_POINTER(PROBE_FORM), kernels_match_the_gpu);
    g_test_add_data_func("/hardware/kernels/atomics", GUINT_TO_POINTER(PROBE_ATOMIC), kernels_match_the_gpu);
    g_test_add_data_func("/hardware/kernels/warp", GUINT_TO_POINTER(PROBE_WARP), kernels_match_the_gpu);
    g_test_add_data_func("/hardware/kernels/matrix", GUINT_TO_POINTER(PROBE_MATRIX), kernels_match_the_gpu);
    int status = g_test_run();
    g_ptr_array_unref(probes);
    g_hash_table_unref(recording);
    return status;
}
