/* What a release offered keeps working, and what it stored opens whole. */
#include <glib/gstdio.h>
#include <jansson.h>

#include "experiment/plan/plan.h"
#include "result/store/store.h"
#include "sim/sim.h"
#include "support/project.h"

static const char *const results[] = {"every-key.json",      "gallery-h100.json",    "format-1.json",
                                      "format-1-shard.json", "format-1-merged.json", "format-1-trace.json"};

/* A project that holds a copy of the release's files. */
static Project *released_project(void)
{
    Project *project = project_new();
    g_autofree char *folder = source_path("tests/released/0.1.0/."), *quoted = g_shell_quote(folder);
    assert_status(project_spawn(project, sb_pool_printf(project->pool, "cp -R --no-preserve=mode %s .", quoted)), 0);
    return project;
}

static void the_files_are_as_the_release_left_them(void)
{
    g_autoptr(Project) project = released_project();
    assert_status(project_spawn(project, "sha256sum --check --quiet SHA256SUMS"), 0);
}

static void every_command_keeps_its_options(void)
{
    g_autoptr(Project) project = released_project();
    g_auto(GStrv) lines = g_strsplit(g_strchomp((char *)project_text(project, "options.txt")), "\n", -1);
    g_assert_cmpuint(g_strv_length(lines), ==, 92);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", 2);
        const char *help = samebits(project, 0, "%s --help", words[0])->out;
        if (!g_regex_match_simple(sb_pool_printf(project->pool, "^  (-., )?%s[ =]", words[1]), help,
                                  G_REGEX_MULTILINE | G_REGEX_RAW, 0))
            g_error("%s is gone", *line);
    }
}

/* Later releases may add fields. */
static void assert_kept(const json_t *stored, const json_t *written, const char *name)
{
    const char *key;
    size_t index;
    json_t *value;
    json_object_foreach ((json_t *)stored, key, value)
        assert_kept(value, json_object_get(written, key), key);
    json_array_foreach (stored, index, value)
        assert_kept(value, json_array_get(written, index), name);
    bool whole = json_is_array(stored) ? json_array_size(stored) == json_array_size(written)
                                       : json_is_object(stored) || json_equal(stored, written);
    if (!written || !whole)
        g_error("the field %s was lost or changed", name);
}

static void a_result_loses_no_field(void)
{
    g_autoptr(Project) project = released_project();
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++) {
        const char *path = sb_pool_printf(project->pool, "results/%s", results[i]);
        g_autofree char *text = sb_result_text(project_result(project, path));
        json_t *stored = json_load_file(path, 0, NULL), *written = json_loads(text, 0, NULL);
        json_object_del(stored, "format"); /* a later release may write a higher one */
        assert_kept(stored, written, results[i]);
        json_decref(stored);
        json_decref(written);
    }
}

static void assert_same_judgement(const SbVariantResult *stored, const SbVariantResult *judged)
{
    g_assert_cmpstr(judged->name, ==, stored->name);
    g_assert_cmpint(judged->verdict, ==, stored->verdict);
    g_assert_cmpint(judged->passed, ==, stored->passed);
    g_assert_cmpmem(judged->causes, judged->cause_count * sizeof(SbCause), stored->causes,
                    stored->cause_count * sizeof(SbCause));
    g_assert_cmpmem(judged->contracts, sizeof judged->contracts, stored->contracts, sizeof stored->contracts);
    g_assert_cmpuint(judged->findings.count, ==, stored->findings.count);
    g_assert_cmpuint(judged->night_count, ==, stored->night_count);
}

static void a_result_is_judged_as_it_was_and_gives_every_report(void)
{
    g_autoptr(Project) project = released_project();
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++) {
        const char *path = sb_pool_printf(project->pool, "results/%s", results[i]);
        const Command *report = project_spawn(
            project, sb_pool_printf(project->pool,
                                    "samebits report %s --baseline %s --json new.json --html a.html --junit a.xml "
                                    "--sarif a.sarif --markdown a.md",
                                    path, path));
        assert_contains(report->out, "Against the baseline");
        const SbResult *stored = project_result(project, path), *judged = project_result(project, "new.json");
        g_assert_cmpuint(judged->kernel_count, ==, stored->kernel_count);
        g_assert_cmpuint(judged->regression_count, ==, 0);
        for (size_t k = 0; k < stored->kernel_count; k++) {
            assert_same_judgement(&stored->kernels[k], &judged->kernels[k]);
            const char *const files[] = {"a.html", "a.xml", "a.md"};
            for (size_t f = 0; f < G_N_ELEMENTS(files); f++)
                assert_contains(project_text(project, files[f]), sb_verdict_names[stored->kernels[k].verdict]);
        }
        assert_contains(samebits(project, 0, "diff %s new.json", path)->out, "unchanged");
    }
}

static void every_key_means_what_it_did(void)
{
    g_autoptr(Project) project = released_project();
    g_assert_cmpint(g_chdir("every-key"), ==, 0);
    samebits(project, 0, "run keys.yaml --backend sim --baseline ../results/every-key.json --json tonight.json");
    const SbResult *stored = project_result(project, "../results/every-key.json"),
                   *tonight = project_result(project, "tonight.json");
    g_assert_cmpuint(tonight->kernel_count, ==, 3);
    for (size_t k = 0; k < tonight->kernel_count; k++)
        assert_same_judgement(&stored->kernels[k], &tonight->kernels[k]);
    g_assert_true(sb_digest_equal(stored->kernels[0].cells[0].plain.spread.digests[0].digest,
                                  tonight->kernels[0].cells[0].plain.spread.digests[0].digest));

    samebits(project, 0, "report ../results/every-key.json tonight.json --json history.json");
    g_assert_cmpuint(project_variant(project, "history.json", "scaled")->night_count, ==, 2);
}

static void the_gallery_plans_the_cells_that_it_did(void)
{
    g_autoptr(Project) project = released_project();
    const SbResult *stored = project_result(project, "results/gallery-h100.json");
    SbDevice device = sb_sim_device();
    device.simulated = false;
    device.sm_count = 132;
    for (const SbVariantResult *variant = stored->kernels; variant < stored->kernels + stored->kernel_count;
         variant++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(SbExperiment) experiment = sb_experiment_load(variant->provenance.file, &error);
        g_assert_no_error(error);
        size_t index = 0;
        while (strcmp(sb_experiment_variant_name(experiment, index), variant->name) != 0)
            index++;
        g_autoptr(SbPool) pool = sb_pool_new();
        const SbJob *job = sb_plan(pool, experiment, index, NULL, &device, &error);
        g_assert_no_error(error);
        g_assert_cmpuint(job->cell_count, ==, variant->cell_count);
        for (size_t i = 0; i < job->cell_count; i++) {
            g_assert_true(sb_dim_equal(job->cells[i].block, variant->cells[i].block));
            g_assert_cmpstr(job->cells[i].arch, ==, variant->cells[i].arch);
            g_assert_cmpuint(job->cells[i].buffer_count, ==, variant->cells[i].input_count);
            for (size_t b = 0; b < job->cells[i].buffer_count; b++)
                g_assert_cmpuint(job->cells[i].buffers[b].count, ==, variant->cells[i].inputs[b].count);
        }
    }
}

static void records_are_compared_as_they_were(void)
{
    g_autoptr(Project) project = released_project();
    const char *out = samebits(project, 1, "diff records/none.record records/data.record")->out;
    assert_contains(out, "at launch 185");
    assert_contains(out, "step 37");
    assert_contains(samebits(project, 2, "diff records/none.record records/crash.record")->out, "190 launches");
    assert_contains(samebits(project, 0, "diff records/children1.record records/children2.record")->out,
                    "rank 1, process 2");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(the_files_are_as_the_release_left_them);
    ADD_TEST(every_command_keeps_its_options);
    ADD_TEST(a_result_loses_no_field);
    ADD_TEST(a_result_is_judged_as_it_was_and_gives_every_report);
    ADD_TEST(every_key_means_what_it_did);
    ADD_TEST(the_gallery_plans_the_cells_that_it_did);
    ADD_TEST(records_are_compared_as_they_were);
    return g_test_run();
}
