#include <glib/gstdio.h>

#include "experiment/spec/experiment.h"
#include "experiment/spec/files.h"
#include "support/trial.h"

#define BASE                                              \
    "source: k.cu\n"                                      \
    "buffers: {x: {type: f32, count: 4, output: true}}\n" \
    "launch: [{kernel: k, grid: 1, args: [x]}]\n"

static const SbVariant *variant_of(Trial *trial, const char *yaml, size_t index)
{
    return sb_experiment_variant(trial_expect(trial, trial_load(trial, yaml)), index);
}

static void variants_merge_with_the_top_level(void)
{
    g_autoptr(Trial) trial = trial_new();
    const char *yaml = "source: k.cu\nruns: 5\ntolerance: {atol: 1}\nparams: {a: 1, b: 2}\ndefines: {A: a}\n"
                       "buffers: {x: {type: f32, count: a, init: 0, output: true}, y: {type: i8, count: 1}}\n"
                       "launch: {kernel: k, grid: 1}\n"
                       "variants:\n  plain:\n  other:\n    params: {b: null, a: 3, c: 4}\n    defines: {B: 1}\n"
                       "    tolerance: null\n    buffers: {x: {type: f64, file: x.npy}, y: ~}\n";
    const SbVariant *plain = variant_of(trial, yaml, 0), *other = variant_of(trial, yaml, 1);
    g_assert_cmpuint(plain->buffer_count, ==, 2);
    g_assert_nonnull(plain->tolerance);
    g_assert_null(other->tolerance);
    g_assert_cmpstr(other->runs->text, ==, "5");
    g_assert_cmpuint(other->params.count, ==, 2);
    g_assert_cmpstr(other->params.items[0].value->text, ==, "3");
    g_assert_cmpstr(other->params.items[1].name, ==, "c");
    g_assert_cmpuint(other->defines.count, ==, 2);
    g_assert_cmpuint(other->buffer_count, ==, 1);
    g_assert_true(other->buffers[0].type == SB_F64 && other->buffers[0].output && !other->buffers[0].init);
}

static void anchors_and_merge_keys_work(void)
{
    g_autoptr(Trial) trial = trial_new();
    const SbVariant *variant = variant_of(trial,
                                          "source: k.cu\nbuffers:\n  x: &x {type: f16, count: 4}\n  y: *x\n"
                                          "  z: {count: 9, <<: *x}\n  w: {<<: [{type: u8}, *x], count: 7}\n"
                                          "launch: {kernel: k, grid: 1}\n",
                                          0);
    g_assert_cmpint(variant->buffers[1].type, ==, SB_F16);
    g_assert_cmpstr(variant->buffers[2].count->text, ==, "9");
    g_assert_cmpint(variant->buffers[3].type, ==, SB_U8);
    g_assert_cmpstr(variant->buffers[3].count->text, ==, "7");
}

static void files_load_as_people_save_and_type_them(void)
{
    g_autoptr(Trial) trial = trial_new();
    const SbVariant *variant =
        variant_of(trial,
                   "\xef\xbb\xbf---\r\nsource: K.CU\r\ncompiler: NVRTC\r\narchs: [SM_80, 9.0a]\r\n"
                   "contract: [Bitwise, run-to-run]\r\noptions: -O3 -DN=${n + 1}\r\n"
                   "allow: {cause: Data-Race, file: ../k.cu, line: 3, reason: known}\r\n"
                   "buffers: {x: {type: F32, count: 1e3, output: Yes, order: ANY}}\r\n"
                   "launch: {kernel: k, grid: 1}\r\n---\r\n",
                   0);
    g_assert_cmpstr(variant->name, ==, "default");
    g_assert_cmpint(variant->compiler, ==, SB_COMPILER_NVRTC);
    g_assert_cmpstr(variant->archs[0].name, ==, "sm_80");
    g_assert_cmpstr(variant->archs[1].name, ==, "sm_90a");
    g_assert_cmpuint(variant->option_count, ==, 2);
    g_assert_true(variant->buffers[0].output && variant->buffers[0].any_order);
    g_assert_true(variant->policy.required[SB_CONTRACT_BITWISE] && !variant->policy.required[SB_CONTRACT_TOLERANCE]);
    g_assert_cmpstr(variant->policy.waivers[0].file, ==, "k.cu");
    g_assert_cmpint(variant->policy.waivers[0].cause, ==, SB_CAUSE_DATA_RACE);
}

static void what_powershell_redirects_loads(void)
{
    g_autoptr(Trial) trial = trial_new();
    glong units;
    g_autofree gunichar2 *text = g_utf8_to_utf16("\ufeffname: größe\r\n" BASE, -1, NULL, &units, NULL);
    g_autoptr(SbExperiment) experiment =
        sb_experiment_load(scratch_write(trial->scratch, "e.yaml", text, 2 * units), NULL);
    g_assert_cmpstr(sb_experiment_name(experiment), ==, "größe");
}

static void mistakes_get_file_line_and_cause(void)
{
    static const char *const rows[][2] = {
        {"", "e.yaml:1: the file is empty"},
        {"- a\n", "e.yaml:1: an experiment must be a mapping"},
        {"runs: 3\n", "e.yaml:1: no source"},
        {"source: k.py\n", "is not a .cu"},
        {"source: k.cu\n", "has no launch"},
        {BASE "rusn: 5\n", "e.yaml:4: unknown key 'rusn' in an experiment; did you mean 'runs'?"},
        {BASE "Runs: 5\n", "did you mean 'runs'?"},
        {BASE "source: k.cu\n", "e.yaml:4: 'source' is given twice; the first is on line 1"},
        {BASE "runs: [1]\n", "e.yaml:4: runs must be a single value, but is a list"},
        {BASE "params: {a: min(1, 2)}\n", "e.yaml:4: 'min(1' has an unbalanced bracket"},
        {BASE "params: {n: 1,000}\n", "a comma splits a value"},
        {BASE "params: {n:5}\n", "a space after the colon"},
        {BASE "params: {block: 5}\n", "'block' cannot name a param"},
        {BASE "params: {NaN: 5}\n", "'NaN' cannot name a param"},
        {BASE "blocks: [512, 1,024]\n", "write 1024, not 1,024"},
        {BASE "params: {x: 5}\n", "both a buffer and a param"},
        {BASE "params:\n\tn: 5\n", "e.yaml:5: bad YAML"},
        {BASE "setup: [{kernel: r<float, 4>, grid: 1}]\n", "whole value in quotes"},
        {BASE "setup: [{kernel: r<${block}>, grid: 1}]\n", "with ${...} in quotes"},
        {BASE "setup: [{kernel: r, grid: 1, threads: 1}]\n", "not both"},
        {BASE "setup: [{kernel: r, grid: [1, 1, 1, 1]}]\n", "grid has 4 axes"},
        {BASE "setup: [{kernel: r, grid: 1, args: [{float: 1}]}]\n", "'float' is not one of the types"},
        {BASE "params:\xc2\xa0{n: 5}\n", "no-break space"},
        {BASE "archs: [hopper]\n", "'hopper' is not an architecture"},
        {BASE "blocks: []\n", "blocks is empty"},
        {BASE "contract: [none, bitwise]\n", "cannot stand with another"},
        {BASE "tolerance: 0.1\n", "atol, rtol or ulp"},
        {BASE "allow: [{cause: data-race}]\n", "needs a reason"},
        {BASE "include: absent\n", "does not exist"},
        {BASE "reference: {files: {y: a.npy}}\n", "'y' is not an output"},
        {BASE "params: {rows: 1}\nsim: {params: {row: 1}}\n", "e.yaml:5: sim sets 'row', which is not a param"},
        {BASE "variants: {a: {name: b}}\n", "unknown key 'name' in the variant a"},
        {BASE "variants: {a: {buffers: {x: {init: 0, file: a.npy}}}}\n", "both init and file"},
        {BASE "# caf\xe9\n", "e.yaml:4: this is not UTF-8"},
        {BASE "---\nruns: 3\n", "a second YAML document"},
        {BASE "params: &p {a: *p}\n", "*p refers to no finished &p"},
    };
    g_autoptr(Trial) trial = trial_new();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_refused(trial, trial_load(trial, rows[i][0]), rows[i][1]);
}

static void a_folder_gives_its_experiments_in_order(void)
{
    g_autoptr(Trial) trial = trial_new();
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_assert_false(sb_experiment_find(scratch_path(trial->scratch, "."), paths, NULL));
    const char *names[] = {"b.YML", "a/experiment.yaml", ".hidden/c.yaml", "notes.txt"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        scratch_write(trial->scratch, names[i], BASE, -1);
    g_assert_true(sb_experiment_find(scratch_path(trial->scratch, "."), paths, NULL));
    g_assert_cmpuint(paths->len, ==, 2);
    g_autoptr(SbExperiment) first = sb_experiment_load(paths->pdata[0], NULL);
    g_autoptr(SbExperiment) second = sb_experiment_load(paths->pdata[1], NULL);
    g_assert_cmpstr(sb_experiment_name(first), ==, "a");
    g_assert_cmpstr(sb_experiment_name(second), ==, "b");
}

static void paths_read_as_typed_from_the_current_folder(void)
{
    g_autoptr(Trial) trial = trial_new();
    g_autofree char *before = g_get_current_dir();
    scratch_write(trial->scratch, "here/k.cu", "", -1);
    g_assert_cmpint(g_chdir(scratch_path(trial->scratch, "here")), ==, 0);
    g_assert_cmpstr(sb_file_resolve(trial->pool, "experiments", "../kernels/./a.cu"), ==, "kernels/a.cu");
    g_assert_cmpstr(sb_file_resolve(trial->pool, "../there", "../here/k.cu"), ==, "k.cu");
    g_assert_cmpstr(sb_file_resolve(trial->pool, "../there", "a.cu"), ==, "../there/a.cu");
    g_assert_cmpstr(sb_file_resolve(trial->pool, ".", "/usr/../opt/a.cu"), ==, "/opt/a.cu");
    g_assert_cmpint(g_chdir(before), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/experiment/variants-merge-with-the-top-level", variants_merge_with_the_top_level);
    g_test_add_func("/experiment/anchors-and-merge-keys-work", anchors_and_merge_keys_work);
    g_test_add_func("/experiment/files-load-as-people-save-and-type-them", files_load_as_people_save_and_type_them);
    g_test_add_func("/experiment/mistakes-get-file-line-and-cause", mistakes_get_file_line_and_cause);
    g_test_add_func("/experiment/what-powershell-redirects-loads", what_powershell_redirects_loads);
    g_test_add_func("/experiment/a-folder-gives-its-experiments-in-order", a_folder_gives_its_experiments_in_order);
    g_test_add_func("/experiment/paths-read-as-typed-from-the-current-folder",
                    paths_read_as_typed_from_the_current_folder);
    return g_test_run();
}
