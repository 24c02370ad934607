#include "program/trace/replays.h"
#include "base/types.h"
#include "program/trace/observed.h"
#include "report/formats.h"
#include "report/terminal.h"
#include "result/store/validate.h"

const SbResult *scene_result(SbPool *pool, const char *scene)
{
    SbTraceJob job = {.program = "scenes", .required[SB_CONTRACT_TOLERANCE] = true};
    SbLogSet set;
    g_autoptr(GError) error = NULL;
    sb_log_set_read(pool, sb_pool_printf(pool, "%s/%s.log", captured, scene), &set, &error);
    g_assert_no_error(error);
    SbResult *result = SB_NEW(pool, SbResult, 1);
    *result = sb_replays_result(pool, &job, &set);
    sb_result_validate(result, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(result->problem_count ? result->problems[0] : NULL, ==, NULL);
    return result;
}

const SbVariantResult *kernel_named(const SbResult *result, const char *name)
{
    for (size_t i = 0; i < result->kernel_count; i++)
        if (strcmp(result->kernels[i].kernel.short_name, name) == 0)
            return &result->kernels[i];
    g_error("no kernel %s in:\n%s", name, sb_report_terminal(result, (SbTerminalStyle){0}));
}

static const SbVariantResult *expect(const SbResult *result, const char *name, const char *verdict, const char *cause)
{
    const SbVariantResult *variant = kernel_named(result, name);
    if (strcmp(sb_verdict_names[variant->verdict], verdict) != 0 ||
        g_strcmp0(variant->cause_count ? sb_cause_names[variant->causes[0]] : NULL, cause) != 0)
        g_error("%s is not %s:\n%s", name, verdict, sb_report_terminal(result, (SbTerminalStyle){0}));
    return variant;
}

static void expect_steady(const SbResult *result, const char *const *names)
{
    for (; *names; names++)
        expect(result, *names, "bitwise-reproducible", NULL);
}

/* Returns its one output. */
static const SbOutputResult *expect_rounding(const SbResult *result, const char *name, const char *output, SbType type)
{
    const SbSeries *series = &expect(result, name, "within-tolerance", "float-atomic-order")->cells[0].plain;
    g_assert_cmpuint(series->output_count, ==, 1);
    g_assert_true(g_str_has_prefix(series->outputs[0].name, output));
    g_assert_cmpstr(sb_type_info(series->outputs[0].type)->name, ==, sb_type_info(type)->name);
    return series->outputs;
}

static void expect_some_unchecked(const SbResult *result, const char *name, const char *reason)
{
    for (size_t i = 0; i < result->unchecked_count; i++)
        if (strcmp(result->unchecked[i].short_name, name) == 0 && strstr(result->unchecked[i].reason, reason))
            return;
    g_error("%s is not unchecked for \"%s\":\n%s", name, reason, sb_report_terminal(result, (SbTerminalStyle){0}));
}

static void expect_unchecked(const SbResult *result, const char *name, const char *reason)
{
    for (size_t i = 0; i < result->kernel_count; i++)
        g_assert_cmpstr(result->kernels[i].kernel.short_name, !=, name);
    expect_some_unchecked(result, name, reason);
}

static void a_steady_kernel_is_counted_and_placed(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const SbVariantResult *variant = expect(scene_result(pool, "verdicts"), "in_place", "bitwise-reproducible", NULL);
    g_assert_cmpstr(variant->name, ==, "in_place(float*)");
    g_assert_cmpuint(variant->kernel.launches, ==, 10);
    g_assert_cmpuint(variant->kernel.replayed, ==, 3);
    g_assert_cmpstr(variant->kernel.library, ==, "scenes");
    g_assert_cmpint(variant->kernel.atomics, ==, SB_ATOMICS_NONE);
    g_assert_cmpstr(variant->cells[2].launch->range, ==, "outer");
    g_assert_cmpuint(variant->cells[2].plain.runs, ==, scale.runs);
    g_assert_cmpint(variant->checks.races, !=, SB_CHECK_DONE);
    /* Each launch finds what the one before left, so the cells differ, and that is no finding. */
    g_assert_false(sb_digest_equal(variant->cells[0].plain.spread.digests->digest,
                                   variant->cells[1].plain.spread.digests->digest));
}

static void rounding_is_measured_in_the_inferred_type(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const SbResult *result = scene_result(pool, "verdicts");
    const SbOutputResult *total = expect_rounding(result, "atomic_sum", "arg1", SB_F32);
    g_assert_cmpuint(total->count, ==, 1);
    assert_contains(total->tolerance->basis, "f32 is inferred from the signature");
    g_assert_cmpstr(kernel_named(result, "atomic_sum")->cells[0].launch->range, ==, "outer > sums");

    const SbOutputResult *bins = expect_rounding(result, "untyped_bins<float>", "arg1", SB_F32);
    g_assert_cmpuint(bins->count, ==, scale.bins);
    g_assert_cmpuint(bins->varying->count, >, scale.bins * 9 / 10);
    assert_contains(bins->tolerance->basis, "f32 is inferred from the values");
    expect_rounding(result, "untyped_bins<double>", "arg1", SB_F64);
    expect_rounding(result, "untyped_bins<__half>", "arg1", SB_F16);
    expect_rounding(result, "untyped_bins<__nv_bfloat16>", "arg1", SB_BF16);
}

static void what_rounding_does_not_explain_fails(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const SbResult *result = scene_result(pool, "verdicts");
    g_assert_false(expect(result, "lost_updates", "racy", "unexplained")->passed);
    assert_contains(expect(result, "fill_queue", "racy", "unexplained")->findings.items[0].why, "integer atomics");
    const SbOutputResult *untyped = expect(result, "fill_untyped_queue", "racy", "unexplained")->cells[0].plain.outputs;
    assert_contains(untyped->tolerance->basis, "could not be inferred");
}

static void steady_float_atomics_get_a_note(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const SbVariantResult *variant =
        expect(scene_result(pool, "verdicts"), "lone_atomic", "bitwise-reproducible", NULL);
    g_assert_cmpuint(variant->notes.count, ==, 1);
    g_assert_cmpint(variant->notes.items[0].cause, ==, SB_CAUSE_FLOAT_ATOMIC_ORDER);
}

static void memory_that_no_argument_shows_is_covered(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const SbResult *result = scene_result(pool, "hidden");
    expect_steady(result, (const char *[]){"through_table", "with_variables", "in_place", NULL});
    expect_rounding(result, "sum_into_variable", "module_total", SB_F32);
    expect_rounding(result, "sum_through_table", "allocation", SB_F32);
}

static void threads_and_allocators_are_followed(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    expect_steady(scene_result(pool, "threads"),
                  (const char *[]){"in_thread<0>", "in_thread<1>", "in_thread<2>", "in_thread<3>", NULL});
    expect_steady(scene_result(pool, "allocators"),
                  (const char *[]){"in_mapped", "in_managed", "in_pitched", "unaligned", "after_reset", NULL});
}

static void every_entry_point_is_replayed(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const SbResult *result = scene_result(pool, "entries");
    expect_steady(result,
                  (const char *[]){"with_extra", "with_config", "cooperative", "graph 17ef5b32 of 1 kernel", NULL});
    if (!scale.is_simulated)
        expect(result, "with_launch_grid", "bitwise-reproducible", NULL);
    expect_rounding(result, "graph b7c41d3f of 2 kernels", "node1.arg1", SB_F32);
    assert_contains(kernel_named(result, "graph b7c41d3f of 2 kernels")->findings.items[0].message, "(of atomic_sum)");
    expect_some_unchecked(result, "captured", "under stream capture");
}

static void unsafe_launches_are_listed_with_the_reason(void)
{
    static const char *const reasons[][2] = {
        {"in_host_memory", "points to host-mapped"},
        {"host_through_table", "changed while it ran"},
        {"ncclDevKernel_lookalike", "collective"},
        {"may_print<true>", "it prints"},
        {"to_surface", "surface"},
        {"await_flag", "waiting for other work"},
        {"raise_flag", "earlier work"},
        {"calls_malloc", "heap"},
        {"after_malloc", "heap"},
    };
    g_autoptr(SbPool) pool = sb_pool_new();
    const SbResult *result = scene_result(pool, "unsafe");
    expect(result, "may_print<false>", "bitwise-reproducible", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
        expect_unchecked(result, reasons[i][0], reasons[i][1]);
    if (!scale.is_simulated)
        expect_unchecked(result, "exported", "another process");

    g_autofree char *text = sb_report_terminal(result, (SbTerminalStyle){0});
    assert_contains(text, "Not checked, because an argument points to host-mapped memory");
    char *(*const renderers[])(const SbResult *) = {sb_report_html, sb_report_markdown, sb_report_sarif,
                                                    sb_report_junit};
    for (size_t i = 0; i < G_N_ELEMENTS(renderers); i++) {
        g_autofree char *report = renderers[i](result);
        assert_contains(report, "an argument points to host-mapped memory");
    }
}

static void a_crash_keeps_what_was_gathered(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_assert_cmpuint(expect(scene_result(pool, "killed"), "in_place", "bitwise-reproducible", NULL)->kernel.launches,
                     ==, 1);
    const SbVariantResult *faulted = expect(scene_result(pool, "faults"), "out_of_bounds", "error", "illegal-access");
    assert_contains(faulted->findings.items[0].why, "own launch");
}

static void each_process_is_an_experiment(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const SbResult *result = scene_result(pool, "children");
    g_assert_cmpuint(result->kernel_count, ==, 3);
    g_assert_cmpstr(result->kernels[0].experiment, ==, "scenes");
    g_assert_cmpstr(result->kernels[1].experiment, ==, "scenes (rank 1)");
    g_assert_cmpstr(result->kernels[2].experiment, ==, "scenes (rank 1, process 2)");
}

void add_replay_tests(void)
{
    ADD_TEST(a_steady_kernel_is_counted_and_placed);
    ADD_TEST(rounding_is_measured_in_the_inferred_type);
    ADD_TEST(what_rounding_does_not_explain_fails);
    ADD_TEST(steady_float_atomics_get_a_note);
    ADD_TEST(memory_that_no_argument_shows_is_covered);
    ADD_TEST(threads_and_allocators_are_followed);
    ADD_TEST(every_entry_point_is_replayed);
    ADD_TEST(unsafe_launches_are_listed_with_the_reason);
    ADD_TEST(a_crash_keeps_what_was_gathered);
    ADD_TEST(each_process_is_an_experiment);
}
