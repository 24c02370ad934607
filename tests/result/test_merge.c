#include "result/merge/merge.h"
#include "result/store/store.h"
#include "support/axes.h"
#include "support/project.h"

#define RUN "run sum.yaml --backend sim "

/* a.json and b.json, as if two GPUs had computed `scale` in different ways. */
static const SbVariantResult *merge_devices(Project *project, const char *other_way, int n, int status)
{
    samebits(project, 0, RUN "--runs 2 --variant scale --set n=%d --archs sm_80 --json a.json", n);
    project_edit(project, "sum.cu", "x[i] * 3.0f", other_way);
    samebits(project, 0, RUN "--runs 2 --variant scale --set n=%d --archs sm_90 --json b.json", n);
    project_relabel(project, "a.json", "NVIDIA A100", NULL);
    project_relabel(project, "b.json", "NVIDIA H100 PCIe", "a.json");
    samebits(project, status, "report a.json b.json --json both.json");
    const SbVariantResult *variant = project_variant(project, "both.json", "scale");
    g_assert_cmpuint(variant->device_count, ==, 2);
    g_assert_cmpint(variant->effects.axes[axis_named("blocks")], ==, SB_EFFECT_SAME);
    g_assert_cmpint(variant->effects.axes[axis_named("archs")], ==, SB_EFFECT_UNTESTED);
    return variant;
}

static void devices_that_agree_are_bitwise_and_can_be_required(void)
{
    g_autoptr(Project) project = project_new();
    const SbVariantResult *variant = merge_devices(project, "3.0f * x[i]", 512, 0);
    g_assert_cmpint(variant->verdict, ==, SB_VERDICT_BITWISE);
    g_assert_cmpint(variant->effects.axes[axis_named("devices")], ==, SB_EFFECT_SAME);
    samebits(project, 0, "report both.json --require-device a100 --require-device 'H100 PCIe'");
    assert_contains(samebits(project, 2, "report both.json --require-device A10")->err, "nothing ran on \"A10\"");

    samebits(project, 2, "report a.json --require-device H100 --json half.json");
    samebits(project, 2, "report half.json");
    samebits(project, 0, "report half.json b.json");
    assert_contains(samebits(project, 1, "diff both.json a.json")->out, "no result on NVIDIA H100");
}

static void a_small_output_is_compared_whole(void)
{
    g_autoptr(Project) project = project_new();
    const SbVariantResult *variant = merge_devices(project, "x[i] * 3.000001f", 512, 0);
    g_assert_cmpint(variant->verdict, ==, SB_VERDICT_WITHIN_TOLERANCE);
    g_assert_cmpuint(variant->cause_count, ==, 1);
    g_assert_cmpint(variant->causes[0], ==, SB_CAUSE_ARCHITECTURE);
    g_assert_false(variant->contracts[SB_CONTRACT_BITWISE]);
    g_assert_true(variant->contracts[SB_CONTRACT_SAME_ARCHITECTURE]);
    g_assert_cmpuint(variant->notes.count, ==, 0);
    const SbErrors *errors = &variant->cells[2].plain.outputs[0].neighbours[0].errors;
    g_assert_cmpuint(errors->compared, ==, 512);
    g_assert_cmpfloat_with_epsilon(errors->relative.median, 3.2e-7, 1e-7);
    g_assert_nonnull(variant->cells[0].plain.outputs[0].sample);
    g_assert_null(variant->cells[1].plain.outputs[0].sample);

    samebits(project, 0, "report both.json --json again.json");
    g_assert_cmpstr(project_text(project, "again.json"), ==, project_text(project, "both.json"));
}

static void devices_far_apart_are_a_mismatch(void)
{
    g_autoptr(Project) project = project_new();
    const SbVariantResult *variant = merge_devices(project, "x[i] * 3.0f + (i == n - 1)", 9001, 1);
    g_assert_cmpint(variant->verdict, ==, SB_VERDICT_MISMATCH);
    assert_contains(variant->findings.items[0].message, "y[9000]");
    assert_contains(variant->findings.items[0].message, "NVIDIA H100 PCIe");
}

static void a_size_from_a_sample_says_so(void)
{
    g_autoptr(Project) project = project_new();
    merge_devices(project, "x[i] * 3.000001f", 9001, 0);
    assert_contains(samebits(project, 0, "report a.json b.json")->out, "sample of 1024");
    project_edit(project, "b.json", "\"sample\"", "\"left out\"");
    assert_contains(samebits(project, 0, "report a.json b.json")->out, "by how much is unknown");
}

static void a_difference_outside_the_sample_has_an_unknown_size(void)
{
    g_autoptr(Project) project = project_new();
    const SbVariantResult *variant = merge_devices(project, "x[i] * 3.0f + (i == 100)", 9001, 0);
    assert_contains(variant->notes.items[0].message, "by how much is unknown");
}

static void other_sources_inputs_and_backends_are_not_pooled(void)
{
    g_autoptr(Project) project = project_new();
    samebits(project, 0, RUN "--variant scale --json a.json");
    project_relabel(project, "a.json", "GPU A", NULL);
    const char *const cases[][2] = {
        {"--seed 1", "seed"}, {"--set n=256", "param n"}, {"--blocks 32", "no block size"}, {"", "source: sum.cu"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        if (!*cases[i][0])
            project_edit(project, "sum.cu", "3.0f", "3.f");
        samebits(project, 0, RUN "--variant scale %s --json b.json", cases[i][0]);
        samebits(project, 0, "report a.json b.json --json both.json");
        g_assert_cmpuint(project_result(project, "both.json")->kernel_count, ==, 2);
        project_relabel(project, "b.json", "GPU B", NULL);
        assert_contains(samebits(project, 2, "report a.json b.json --json both.json")->err, cases[i][1]);
        g_assert_cmpuint(project_result(project, "both.json")->kernel_count, ==, 2);
    }
}

static void shards_cover_the_job_once_and_a_missing_one_is_status_2(void)
{
    g_autoptr(Project) project = project_new();
    for (int i = 0; i < 4; i++)
        samebits(project, 0, RUN "--shard %d/4 --json %d.json", i, i);
    samebits(project, 0, "report 0.json 1.json 2.json 3.json --json merged.json");
    const SbResult *merged = project_result(project, "merged.json");
    g_assert_cmpuint(merged->kernel_count, ==, 3);
    for (size_t i = 0; i < merged->kernel_count; i++)
        g_assert_cmpuint(merged->kernels[i].night_count, ==, 0);
    samebits(project, 0, RUN "--baseline merged.json");
    samebits(project, 0, RUN "--shard 1/2 --baseline merged.json");

    assert_contains(samebits(project, 2, "report 0.json 1.json 3.json 3.json")->err, "missing shard 2/4");
    samebits(project, 0, RUN "--shard 2/4 --runs 3 --json other.json");
    assert_contains(samebits(project, 2, "report 0.json 1.json other.json 3.json")->err, "another job");
    assert_contains(samebits(project, 2, RUN "--shard 4/4")->err, "from 0");
}

static void a_variant_keeps_its_shard_when_an_experiment_is_added(void)
{
    g_autoptr(Project) project = project_new();
    samebits(project, 0, RUN "--shard 1/3 --json alone.json");
    scratch_write(project->scratch, "other.yaml", project_text(project, "sum.yaml"), -1);
    samebits(project, 0, "run other.yaml sum.yaml --backend sim --shard 1/3 --json both.json");
    const SbResult *both = project_result(project, "both.json");
    g_assert_cmpuint(both->kernel_count, ==, 2);
    g_assert_cmpstr(both->kernels[1].name, ==, project_result(project, "alone.json")->kernels[0].name);
}

static void experiments_of_one_name_stay_apart(void)
{
    g_autoptr(Project) project = project_new();
    scratch_write(project->scratch, "more/sum.yaml", project_text(project, "sum.yaml"), -1);
    scratch_write(project->scratch, "more/sum.cu", project_text(project, "sum.cu"), -1);
    project_edit(project, "sum.cu", "__syncthreads();", "");
    samebits(project, 1, RUN "more --json both.json");
    samebits(project, 1, "report both.json --json again.json");
    g_assert_cmpuint(project_result(project, "again.json")->kernel_count, ==, 6);
}

static void run_night(Project *project, int day)
{
    const char *path = sb_pool_printf(project->pool, "%d.json", day);
    samebits(project, 0, RUN "--json %s", path);
    SbResult *result = project_result(project, path);
    for (size_t i = 0; i < result->kernel_count; i++)
        result->kernels[i].provenance.finished = sb_pool_printf(project->pool, "2026-03-0%dT02:00:00Z", day);
    g_assert_true(sb_result_write(result, path, NULL));
}

static void nights_give_a_history_with_the_first_change(void)
{
    g_autoptr(Project) project = project_new();
    for (int day = 1; day <= 4; day++) {
        if (day == 3)
            project_edit(project, "sum.cu", "3.0f", "3.000001f");
        run_night(project, day);
    }
    samebits(project, 0, "report 4.json 1.json 3.json 2.json --json all.json");
    const SbVariantResult *scale = project_variant(project, "all.json", "scale");
    g_assert_cmpuint(scale->night_count, ==, 4);
    g_assert_cmpuint(scale->cell_count, ==, 2);
    g_assert_true(sb_first_change(scale) == &scale->history[2]);
    assert_contains(scale->history[2].changes[0], "changed bits");
    g_assert_false(scale->history[3].changed);
    g_assert_null(sb_first_change(project_variant(project, "all.json", "atomic")));

    for (int day = 1; day <= 4; day++)
        samebits(project, 0, "report %s %d.json --json rolling.json", day > 1 ? "rolling.json" : "", day);
    samebits(project, 0, "report rolling.json 4.json --json rolling.json");
    g_assert_cmpstr(project_text(project, "rolling.json"), ==, project_text(project, "all.json"));
}

static void a_trace_is_not_pooled_with_an_experiment(void)
{
    g_autoptr(Project) project = project_new();
    g_autofree char *path = source_path("tests/released/0.1.0/results/format-1-trace.json");
    SbResult *traced = project_result(project, path), *run = project_result(project, path);
    run->kernels[0].kernel = (SbKernelFacts){0};
    for (size_t i = 0; i < run->kernels[0].cell_count; i++) {
        run->kernels[0].cells[i].launch = NULL;
        run->kernels[0].cells[i].device = "another GPU";
    }
    SbResult merged = sb_merge(project->pool, (const SbResult *[]){traced, run}, 2);
    g_assert_cmpuint(merged.problem_count, ==, 1);
    assert_contains(merged.problems[0], "come from a trace and from an experiment");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(devices_that_agree_are_bitwise_and_can_be_required);
    ADD_TEST(a_small_output_is_compared_whole);
    ADD_TEST(devices_far_apart_are_a_mismatch);
    ADD_TEST(a_size_from_a_sample_says_so);
    ADD_TEST(a_difference_outside_the_sample_has_an_unknown_size);
    ADD_TEST(other_sources_inputs_and_backends_are_not_pooled);
    ADD_TEST(shards_cover_the_job_once_and_a_missing_one_is_status_2);
    ADD_TEST(a_variant_keeps_its_shard_when_an_experiment_is_added);
    ADD_TEST(experiments_of_one_name_stay_apart);
    ADD_TEST(nights_give_a_history_with_the_first_change);
    ADD_TEST(a_trace_is_not_pooled_with_an_experiment);
    return g_test_run();
}
