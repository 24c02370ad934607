/* `samebits check --capture` on the program in program/, and then `samebits run` on what it wrote. */
#include "support/built.h"
#include "support/project.h"

static Project *project;
static char *program;
static const Command *check;
static const SbResult *repeated;

static const char *experiment(const char *folder)
{
    return project_text(project, sb_pool_printf(project->pool, "%s/experiment.yaml", folder));
}

static const SbVariantResult *repeat_of(const char *name)
{
    for (size_t i = 0; i < repeated->kernel_count; i++)
        if (strcmp(repeated->kernels[i].experiment, name) == 0)
            return &repeated->kernels[i];
    g_error("there is no result for %s", name);
}

static const SbOutputResult *first_output(const SbVariantResult *variant)
{
    return variant->cells->plain.outputs;
}

static void assert_gives_the_programs_bits(const char *name)
{
    const SbVariantResult *variant = repeat_of(name);
    g_assert_cmpint(variant->verdict, ==, SB_VERDICT_BITWISE);
    g_assert_cmpuint(first_output(variant)->against_reference->compared, >, 0);
    g_assert_cmpuint(first_output(variant)->against_reference->differing, ==, 0);
}

static void structs_offsets_and_constants_are_kept(void)
{
    assert_gives_the_programs_bits("scale");
    const char *text = experiment("captured/scale");
    assert_contains(text, "kernel: \"ops::scale<3>\"");
    assert_contains(text, "{struct: [view_0 + 5, {u16: 2}, ");
    assert_contains(text, "scaled: {type: f32, count: 192, output: {offset: 8, count: 96}}");
    assert_contains(text, "symbol: weights");
}

static void textures_and_tensor_maps_are_described(void)
{
    assert_gives_the_programs_bits("sample");
    assert_contains(experiment("captured/sample"), "address: [clamp, border]");
    assert_gives_the_programs_bits("load_tile");
    assert_contains(experiment("captured/load_tile"), "box: [16, 2]");
    const SbVariantResult *checked = project_variant(project, "checked.json", "load_tile(CUtensorMap_st, float*)");
    g_assert_true(sb_digest_equal(first_output(checked)->spread.digests->digest,
                                  first_output(repeat_of("load_tile"))->spread.digests->digest));
}

static void pointers_in_device_memory_are_followed(void)
{
    assert_gives_the_programs_bits("follow");
    assert_contains(experiment("captured/follow"), "pointers: {8: memory2 + 32, 24: memory2}");
    assert_contains(experiment("captured/follow"), "pointers: {0: memory3}");
}

static void the_launch_with_the_defect_is_the_one_captured(void)
{
    assert_contains(check->err, "captured/reverse holds launch 2 of reverse, which compiles from ");
    g_assert_true(sb_findings_have_cause(&repeat_of("reverse")->findings, SB_CAUSE_DATA_RACE));
    g_assert_null(first_output(repeat_of("reverse"))->against_reference);
}

static void an_edit_of_the_source_changes_the_result(void)
{
    g_autofree char *source = source_path("tests/experiment/capture/program/launches.cu");
    scratch_write(project->scratch, "launches.cu", project_text(project, source), -1);
    project_edit(project, "launches.cu", "if (waits)", "");
    project_edit(project, "launches.cu", "+ view.bias", "- view.bias");
    for (const char *const *name = (const char *[]){"reverse", "scale", NULL}; *name; name++) {
        const char *text = experiment(sb_pool_printf(project->pool, "captured/%s", *name));
        const char *after_source = strstr(text, "/launches.cu");
        g_assert_nonnull(after_source);
        scratch_write(
            project->scratch, sb_pool_printf(project->pool, "captured/%s/edited.yaml", *name),
            sb_pool_printf(project->pool, "name: %s\nsource: ../../launches.cu%s", *name, strchr(after_source, '\n')),
            -1);
    }
    samebits(project, 1, "run captured/reverse/edited.yaml captured/scale/edited.yaml --backend sim --json e.json");
    const SbVariantResult *edited = project_result(project, "e.json")->kernels;
    g_assert_cmpint(edited[0].verdict, ==, SB_VERDICT_BITWISE);
    g_assert_cmpint(edited[1].verdict, ==, SB_VERDICT_MISMATCH);
}

static void a_later_capture_replaces_only_what_was_not_edited(void)
{
    const char *arguments = sb_pool_printf(
        project->pool, "check --backend sim --kernel 'scale|load_tile' --capture 'é \"2\"' -- '%s' all", program);
    samebits(project, 0, "%s", arguments);
    project_edit(project, "é \"2\"/scale/experiment.yaml", "runs: 4", "runs: 5");
    assert_contains(samebits(project, 0, "%s", arguments)->err, "/scale has your changes, and was kept");
    assert_contains(experiment("é \"2\"/scale"), "runs: 5");
    assert_contains(experiment("é \"2\"/scale.2"), "runs: 4");
    g_assert_cmpuint(count_files("é \"2\"", ""), ==, 3);
}

static void what_an_experiment_cannot_say_is_named(void)
{
    assert_contains(check->err, "launch 0 of sample_held was not captured, because it touches memory that no pointer");
    assert_contains(samebits(project, 2, "check --backend sim --capture none -- '%s' held", program)->err,
                    "no kernel could be captured");
    g_assert_cmpuint(count_files("none", ""), ==, 0);
    assert_contains(samebits(project, 2, "check --backend sim --capture sum.yaml -- '%s' all", program)->err,
                    "sum.yaml");
}

/* The program was built with a macro that nothing records. */
static void a_source_that_gives_other_code_is_not_taken(void)
{
    assert_gives_the_programs_bits("shift");
    assert_contains(experiment("captured/shift"), "source: kernel.ptx");
    assert_contains(check->err, "launches.cu compiles to other code");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    program = built_program("tests/experiment/capture/program",
                            "-gencode=arch=compute_90,code=compute_90 -lineinfo -g -DSHIFT=2 launches.cu");
    project = project_new();
    check = samebits(project, 1, "check --backend sim --capture captured --json checked.json -- '%s' all", program);
    samebits(project, 1, "run captured --backend sim --json repeated.json");
    repeated = project_result(project, "repeated.json");
    ADD_TEST(structs_offsets_and_constants_are_kept);
    ADD_TEST(textures_and_tensor_maps_are_described);
    ADD_TEST(pointers_in_device_memory_are_followed);
    ADD_TEST(the_launch_with_the_defect_is_the_one_captured);
    ADD_TEST(an_edit_of_the_source_changes_the_result);
    ADD_TEST(a_later_capture_replaces_only_what_was_not_edited);
    ADD_TEST(what_an_experiment_cannot_say_is_named);
    ADD_TEST(a_source_that_gives_other_code_is_not_taken);
    int status = g_test_run();
    project_free(project);
    g_free(program);
    return status;
}
