/* On the simulator, the kernel at fault is named, and the healthy ones around it are not. */
#include <unistd.h>

#include "support/built.h"
#include "support/project.h"

static char *program;

static Project *project_with_programs(void)
{
    Project *project = project_new();
    g_assert_cmpint(symlink(program, "culprits"), ==, 0);
    g_assert_cmpint(symlink(program, "steps"), ==, 0);
    return project;
}

static void record(Project *project, const char *name, int seed, const char *command, const char *layout)
{
    samebits(project, 0, "trace --backend sim --seed %d --record %s.record -- ./%s %s", seed, name, command, layout);
}

static void assert_lacks(const char *text, const char *part)
{
    if (strstr(text, part))
        g_error("\"%s\" is in:\n%s", part, text);
}

/* Either way round. */
static void expect_diff(Project *project, int status, const char *first, const char *second, const char *part)
{
    assert_contains(samebits(project, status, "diff %s.record %s.record", first, second)->out, part);
    assert_contains(samebits(project, status, "diff %s.record %s.record", second, first)->out, part);
}

static const char *const LAYOUTS[] = {"apart", "pooled"};

static void every_flaky_launch_is_listed_and_none_that_reads_one(void)
{
    g_autoptr(Project) project = project_with_programs();
    for (int is_pooled = 0; is_pooled < 2; is_pooled++) {
        record(project, "a", 1, "culprits chain", LAYOUTS[is_pooled]);
        record(project, "b", 2, "culprits chain", LAYOUTS[is_pooled]);
        const char *all = samebits(project, 1, "diff a.record b.record")->out;
        assert_contains(all, is_pooled ? "first_flaky: launches 6, 12\n" : "first_flaky: launches 0, 6, 12\n");
        assert_contains(all, "second_flaky: launches 5, 11, 17\n");
        assert_lacks(all, "healthy");

        const char *rest = samebits(project, is_pooled ? 2 : 1, "diff --ignore first a.record b.record")->out;
        assert_contains(rest, "second_flaky: launches 5, 11, 17\n");
        assert_lacks(rest, "healthy");
        const char *none = samebits(project, 2, "diff --ignore flaky a.record b.record")->out;
        assert_contains(none, "what --ignore leaves out does matter");
        assert_lacks(none, "healthy");
    }
}

static void the_reader_of_a_kernel_that_was_not_recorded_is_not_called_flaky(void)
{
    g_autoptr(Project) project = project_with_programs();
    for (int seed = 1; seed <= 2; seed++)
        samebits(project, 0, "trace --backend sim --kernel healthy --seed %d --record %d -- ./culprits chain", seed,
                 seed);
    const char *out = samebits(project, 1, "diff 1 2")->out;
    assert_contains(out, "It may read what first_flaky wrote");
    assert_lacks(out, "the same inputs gave");
}

static void extra_launches_are_a_divergence_only_if_they_matter(void)
{
    g_autoptr(Project) project = project_with_programs();
    for (int is_pooled = 0; is_pooled < 2; is_pooled++) {
        record(project, "warm", 1, "culprits tuned", LAYOUTS[is_pooled]);
        record(project, "cold", 2, "culprits tuned cold", LAYOUTS[is_pooled]);
        record(project, "more", 2, "culprits tuned cold more", LAYOUTS[is_pooled]);
        expect_diff(project, 0, "warm", "cold", "7 launches that only cold.record has");
        expect_diff(project, 1, "warm", "more", "more.record: healthy_in_place, its launch 2");
    }
    record(project, "colder", 3, "culprits tuned colder", "pooled");
    expect_diff(project, 0, "cold", "colder", "3 launches that only colder.record has");
    record(project, "warm", 1, "culprits tuned flaky", "");
    record(project, "cold", 2, "culprits tuned flaky cold", "");
    expect_diff(project, 1, "warm", "cold", "the same inputs gave different outputs.\n  first_flaky");
    record(project, "warm", 1, "culprits tuned silent", "");
    record(project, "cold", 2, "culprits tuned silent cold", "");
    expect_diff(project, 2, "warm", "cold", "No launch is known to differ");
}

static void a_fault_at_the_first_step_is_located(void)
{
    g_autoptr(Project) project = project_with_programs();
    record(project, "steady", 1, "steps 4 none 1 2", "");
    record(project, "clock", 1, "steps 4 clock 2 2", "");
    expect_diff(project, 1, "steady", "clock", "launch 3: the same inputs gave different outputs.\n  gradient");
    record(project, "a", 1, "culprits gaps", "");
    record(project, "b", 2, "culprits gaps leftovers", "");
    expect_diff(project, 1, "a", "b", "launch 1: the same inputs gave different outputs.\n  flaky_byte_reader");
    record(project, "a", 1, "culprits gaps low", "");
    record(project, "b", 2, "culprits gaps low leftovers", "");
    expect_diff(project, 1, "a", "b", "then look at launch 1 (flaky_byte_reader)");
}

static void a_pass_says_that_stream_races_were_not_looked_for(void)
{
    g_autoptr(Project) project = project_with_programs();
    assert_contains(samebits(project, 0, "trace --backend sim --runs 2 -- ./culprits tuned")->out,
                    "does not look for stream races, nor races that change no bit; `samebits check` does.\n");
    assert_contains(
        samebits(project, 0, "trace --backend sim --record r --until-diff 1h --runs 2 -- ./culprits tuned")->out,
        "stream races");
}

static void a_stopped_trace_reports_what_it_saw_and_does_not_pass(void)
{
    g_autoptr(Project) project = project_with_programs();
    const Command *trace = samebits(project, 2, "trace --backend sim --runs 2 --json r.json -- ./culprits stopped");
    assert_contains(trace->out, "Not done: interrupted");
    g_assert_cmpuint(project_result(project, "r.json")->kernel_count, ==, 1);
    assert_contains(samebits(project, 2, "trace --backend sim --record r -- ./culprits stopped")->err, "interrupted");
    assert_contains(samebits(project, 2, "diff r r")->out, "cut short");
}

static const SbResult *replay(Project *project, int status, const char *options, const char *scene)
{
    samebits(project, status, "trace --backend sim --runs 4 --json r.json %s -- ./culprits %s", options, scene);
    return project_result(project, "r.json");
}

/* The names of the kernels with that verdict, each followed by a space. */
static const char *with_verdict(Project *project, const SbResult *result, SbVerdict verdict)
{
    const char *names = "";
    for (const SbVariantResult *kernel = result->kernels; kernel < result->kernels + result->kernel_count; kernel++)
        if (kernel->verdict == verdict)
            names = sb_pool_printf(project->pool, "%s%s ", names, kernel->kernel.short_name);
    return names;
}

static void a_workspace_is_excused_only_if_nothing_can_have_read_it(void)
{
    g_autoptr(Project) project = project_with_programs();
    const SbResult *result = replay(project, 1, "", "workspaces");
    g_assert_cmpstr(with_verdict(project, result, SB_VERDICT_BITWISE), ==,
                    "with_workspace<0> with_workspace<1> healthy_by_table with_workspace<2> ");
    g_assert_cmpuint(result->kernel_count, ==, 10);
    g_assert_cmpuint(result->unchecked_count, ==, 3);
    assert_contains(result->unchecked[0].reason, "arg1, which varies, is a workspace");

    result = replay(project, 1, "--workspace arg1,with_work --workspace arg0,flaky", "workspaces");
    g_assert_cmpstr(with_verdict(project, result, SB_VERDICT_RACY), ==, "first_flaky ");
    assert_contains(samebits(project, 2, "trace --workspace arg1 -- true")->err, "give an output");
}

static void a_graph_is_judged_node_by_node(void)
{
    g_autoptr(Project) project = project_with_programs();
    const SbResult *result = replay(project, 0, "--runs 8 --count 1", "graph");
    g_assert_cmpstr(with_verdict(project, result, SB_VERDICT_WITHIN_TOLERANCE), ==, "rounding_sum ");
    g_assert_cmpstr(with_verdict(project, result, SB_VERDICT_BITWISE), ==,
                    "healthy_source healthy_amplifier healthy_in_place ");

    const char *alone = samebits(project, 0, "trace --backend sim --record r -- ./culprits graph flaky")->out;
    const Command *traced =
        samebits(project, 1, "trace --backend sim --runs 3 --json r.json -- ./culprits graph flaky");
    g_assert_true(*alone && g_str_has_prefix(traced->out, alone));
    g_assert_cmpstr(with_verdict(project, project_result(project, "r.json"), SB_VERDICT_RACY), ==, "first_flaky ");

    result = replay(project, 1, "", "branches");
    g_assert_cmpuint(result->kernel_count, ==, 1);
    assert_contains(result->kernels[0].findings.items[0].message, "which any node may have written");
}

static void changes_to_a_graph_are_followed(void)
{
    g_autoptr(Project) project = project_with_programs();
    for (const char *const *scene =
             (const char *[]){"updated", "updated child", "updated node", "updated disabled", NULL};
         *scene; scene++)
        g_assert_cmpstr(with_verdict(project, replay(project, 1, "", *scene), SB_VERDICT_RACY), ==, "first_flaky ");
}

static void an_autotuner_gets_a_note(void)
{
    g_autoptr(Project) project = project_with_programs();
    const SbResult *result = replay(project, 0, "--count 1", "tuned cold");
    g_assert_cmpuint(result->kernel_count, ==, 3);
    for (size_t i = 0; i < result->kernel_count; i++)
        g_assert_cmpuint(result->kernels[i].notes.count, ==, i == 1);
    assert_contains(result->kernels[1].notes.items[0].message, "an autotuner seems");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    program = built_program("tests/program/trace/programs", "-arch=sm_90 -nodlink simulated.cu -lcuda");
    ADD_TEST(every_flaky_launch_is_listed_and_none_that_reads_one);
    ADD_TEST(the_reader_of_a_kernel_that_was_not_recorded_is_not_called_flaky);
    ADD_TEST(extra_launches_are_a_divergence_only_if_they_matter);
    ADD_TEST(a_fault_at_the_first_step_is_located);
    ADD_TEST(a_pass_says_that_stream_races_were_not_looked_for);
    ADD_TEST(a_stopped_trace_reports_what_it_saw_and_does_not_pass);
    ADD_TEST(a_workspace_is_excused_only_if_nothing_can_have_read_it);
    ADD_TEST(a_graph_is_judged_node_by_node);
    ADD_TEST(changes_to_a_graph_are_followed);
    ADD_TEST(an_autotuner_gets_a_note);
    int status = g_test_run();
    g_free(program);
    return status;
}
