/* Traces programs on a GPU. With SAMEBITS_CAPTURED, what was observed is kept in that folder. */
#include "program/trace/observed.h"
#include "result/store/store.h"

static SbPool *pool;

static void programs_compute_what_they_would_alone(void)
{
    const char *const scenes[] = {"verdicts", "hidden", "wide",     "threads", "allocators", "entries",
                                  "unsafe",   "killed", "children", "crowded", "linked",     "steps"};
    for (size_t i = 0; i < G_N_ELEMENTS(scenes); i++)
        expect_as_untraced(scenes[i]);
    g_assert_cmpint(kernel_named(scene_result(pool, "wide"), "through_table")->verdict, ==, SB_VERDICT_BITWISE);
    assert_contains(captured_text(pool, "killed", "report"), "failed with exit status 137");
}

static void the_program_gets_all_the_free_memory(void)
{
    const SbResult *result = sb_result_read(pool, sb_pool_printf(pool, "%s/full.json", captured), NULL);
    g_assert_cmpuint(result->problem_count, ==, 0);
    g_assert_cmpuint(result->unchecked_count, ==, 1);
    assert_contains(result->unchecked[0].reason, "too little free memory");
    assert_contains(captured_text(pool, "full", "report"), "x d4c0508e9ba00000\n");
}

static void a_crowded_device_is_replayed_near_the_pointers(void)
{
    const SbResult *result = sb_result_read(pool, sb_pool_printf(pool, "%s/crowded.json", captured), NULL);
    g_assert_cmpint(kernel_named(result, "in_place")->verdict, ==, SB_VERDICT_BITWISE);
    g_assert_cmpint(kernel_named(result, "atomic_sum")->verdict, ==, SB_VERDICT_WITHIN_TOLERANCE);
    g_assert_cmpint(kernel_named(result, "sometimes_strays")->verdict, ==, SB_VERDICT_RACY);
    g_assert_cmpstr(result->unchecked[0].short_name, ==, "through_table");
    assert_contains(captured_text(pool, "crowded", "traced"), "miscounted by 0\n");
}

static void code_from_ptx_and_from_the_device_linker_is_read(void)
{
    g_assert_cmpint(kernel_named(scene_result(pool, "steps"), "update")->kernel.atomics, ==, SB_ATOMICS_NONE);
    const SbResult *linked = scene_result(pool, "linked");
    g_assert_cmpint(kernel_named(linked, "calls")->verdict, ==, SB_VERDICT_BITWISE);
    g_assert_cmpuint(linked->unchecked_count, ==, 2);
    assert_contains(linked->unchecked[0].reason, "it prints");
    assert_contains(linked->unchecked[1].reason, "launches work from the device");
}

/* How many kernels that were launched within the NVTX range varied there, and how many did not. */
static void count_in_range(const SbResult *result, const char *range, unsigned counts[2])
{
    for (const SbVariantResult *variant = result->kernels; variant < result->kernels + result->kernel_count; variant++)
        for (const SbCellResult *cell = variant->cells; cell < variant->cells + variant->cell_count; cell++)
            if (cell->launch->range && g_str_has_prefix(cell->launch->range, range))
                counts[cell->plain.spread.distinct == 1]++;
}

static void check_operations(void)
{
    static const struct {
        const char *range;
        bool varies;
    } operations[] = {
        {"index_add_", true}, {"cumsum", true},        {"attention backward", true},
        {"triton sum", true}, {"cupy scatter", true},  {"attention forward", false},
        {"sum", false},       {"sort", false},         {"matmul", false},
        {"foreach", false},   {"triton scale", false}, {"cupy scale", false},
    };
    expect_as_untraced("torch");
    const SbResult *result = scene_result(pool, "torch");
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++) {
        unsigned counts[2] = {0};
        count_in_range(result, operations[i].range, counts);
        if (counts[0] + counts[1] == 0 || (counts[0] > 0) != operations[i].varies)
            g_error("in %s, %u launches vary and %u do not", operations[i].range, counts[0], counts[1]);
    }
}

static void frameworks_are_traced(void)
{
    const char *needed =
        "import importlib.util as u; exit(not all(map(u.find_spec, ['torch', 'triton', 'cupy', 'jax'])))";
    g_autoptr(Command) probe = command_spawn((char *[]){"python3", "-c", (char *)needed, NULL});
    if (probe->status != 0) {
        g_test_skip("needs PyTorch, Triton, CuPy and JAX");
        return;
    }
    capture("frameworks");
    check_operations();
    expect_as_untraced("jax");
    g_assert_cmpint(kernel_named(scene_result(pool, "jax"), "input_scatter_fusion")->verdict, ==,
                    SB_VERDICT_WITHIN_TOLERANCE);

    g_autoptr(Command) same = diff_records("train", "train-again"), fault = diff_records("train", "train-fault");
    assert_status(same, 0);
    assert_status(fault, 1);
    assert_contains(fault->out, "MulFunctor>, its launch 37\n    NVTX range  step 37\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    skip_without_gpu();
    pool = sb_pool_new();
    g_autoptr(Scratch) scratch = scratch_new();
    captured = g_getenv("SAMEBITS_CAPTURED") ? g_getenv("SAMEBITS_CAPTURED") : scratch_path(scratch, "captured");
    capture("cuda");
    add_replay_tests();
    add_record_tests();
    ADD_TEST(programs_compute_what_they_would_alone);
    ADD_TEST(the_program_gets_all_the_free_memory);
    ADD_TEST(a_crowded_device_is_replayed_near_the_pointers);
    ADD_TEST(code_from_ptx_and_from_the_device_linker_is_read);
    ADD_TEST(a_command_is_repeated_until_a_run_differs);
    ADD_TEST(frameworks_are_traced);
    int status = g_test_run();
    sb_pool_free(pool);
    return status;
}
