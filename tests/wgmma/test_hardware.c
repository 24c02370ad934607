/* Holds wgmma.mma_async against what a GPU returned, bit for bit. */
#include <stdlib.h>

#include "support/files.h"
#include "wgmma/probe.h"

static GPtrArray *probes;
static GHashTable *recording; /* from a probe's name to its digests */

static GHashTable *read_recording(void)
{
    g_autofree char *path = source_path("tests/wgmma/hardware.txt");
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (char **line = lines; *line; line++) {
        if (**line == '#' || !**line)
            continue;
        g_auto(GStrv) fields = g_strsplit(*line, " ", -1);
        g_assert_cmpuint(g_strv_length(fields), ==, 1 + CASE_COUNT);
        uint32_t *digests = g_new(uint32_t, CASE_COUNT);
        for (Case which = 0; which < CASE_COUNT; which++)
            digests[which] = strtoul(fields[1 + which], NULL, 16);
        g_hash_table_insert(table, g_strdup(fields[0]), digests);
    }
    return table;
}

/* The width has no bearing on the arithmetic, so wide probes take turns at the cases, except with `-m thorough`. */
static bool is_due(const Probe *probe, unsigned index, Case which)
{
    return g_test_thorough() || probe->op.n <= 32 || which == CASE_ODD_LAYOUT || which == index % CASE_COUNT;
}

static void results_match_the_gpu(void)
{
    static Operands operands;
    for (unsigned i = 0; i < probes->len; i++) {
        const Probe *probe = probes->pdata[i];
        const uint32_t *digests = g_hash_table_lookup(recording, probe->name);
        if (!digests)
            g_error("%s has no recording; run wgmma.record", probe->name);
        for (Case which = 0; which < CASE_COUNT; which++) {
            if (!is_due(probe, i, which))
                continue;
            probe_evaluate(probe, probe_operands(probe, which, &operands), &operands);
            if (probe_digest(probe, &operands) != digests[which]) {
                g_test_message("%s differs from the GPU in the case \"%s\"", probe->name, case_names[which]);
                g_test_fail();
            }
        }
    }
}

static void every_combination_is_recorded_with_a_in_both_places(void)
{
    g_autoptr(GHashTable) recorded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < probes->len; i++) {
        const Probe *probe = probes->pdata[i];
        char *combination = combination_of(probe->mnemonic);
        unsigned places = GPOINTER_TO_UINT(g_hash_table_lookup(recorded, combination));
        if (g_hash_table_contains(recording, probe->name))
            places |= 1U << probe->a_in_registers;
        g_hash_table_insert(recorded, combination, GUINT_TO_POINTER(places));
    }
    g_autoptr(GPtrArray) mnemonics = g_ptr_array_new_with_free_func(g_free);
    sb_wgmma_list(mnemonics);
    for (unsigned i = 0; i < mnemonics->len; i++) {
        g_autofree char *combination = combination_of(mnemonics->pdata[i]);
        if (GPOINTER_TO_UINT(g_hash_table_lookup(recorded, combination)) != 3)
            g_error("%s lacks a recording", combination);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    recording = read_recording();
    probes = probes_all();
    g_test_add_func("/hardware/results", results_match_the_gpu);
    g_test_add_func("/hardware/coverage", every_combination_is_recorded_with_a_in_both_places);
    int status = g_test_run();
    g_ptr_array_unref(probes);
    g_hash_table_unref(recording);
    return status;
}
