/* Holds tensor maps, tensor copies and bulk reductions against what a GPU did. To record again, on compute
 * capability 9.0:
 *
 *     build/tests/tensor/tensor.record ptx > copies.ptx
 *     ptxas -arch=sm_90a copies.ptx -o copies.cubin
 *     build/tests/tensor/tensor.record digests copies.cubin > tests/tensor/hardware.txt
 *
 * A line has a family, a case's index, and either "fault" or what memories_outcome gives. */
#include "support/files.h"
#include "tensor/evaluate.h"

static GHashTable *recording; /* "load 7" to its outcome */

static void read_recording(void)
{
    g_autofree char *path = source_path("tests/tensor/hardware.txt");
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
    recording = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", 3);
        if (**line != '#' && g_strv_length(words) == 3)
            g_hash_table_insert(recording, g_strjoin(" ", words[0], words[1], NULL), g_strdup(words[2]));
    }
}

static void family_matches_the_gpu(const void *data)
{
    static Memories memories;
    const Family *family = data;
    for (unsigned index = 0; index < family->count; index++) {
        Case drawn = case_draw(family, index);
        const char *broken = evaluate(&drawn, &memories);
        g_autofree char *name = g_strdup_printf("%s %u", family->name, index);
        g_autofree char *outcome = broken ? g_strdup("fault") : memories_outcome(&memories, &drawn);
        const char *recorded = g_hash_table_lookup(recording, name);
        if (g_strcmp0(outcome, recorded) != 0) {
            g_test_message("%s: the GPU gave \"%s\", and we give \"%s\"", name, recorded ? recorded : "nothing",
                           broken ? broken : outcome);
            g_test_fail();
        }
    }
}

static void every_recorded_case_is_drawn(void)
{
    unsigned count = 0;
    for (const Family *family = families; family->name; family++)
        count += family->count;
    g_assert_cmpuint(g_hash_table_size(recording), ==, count);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    read_recording();
    g_test_add_func("/hardware/complete", every_recorded_case_is_drawn);
    for (const Family *family = families; family->name; family++) {
        g_autofree char *path = g_strconcat("/hardware/", family->name, NULL);
        g_test_add_data_func(path, family, family_matches_the_gpu);
    }
    int status = g_test_run();
    g_hash_table_unref(recording);
    return status;
}
