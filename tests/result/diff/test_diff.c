#include "support/project.h"

#define RUN "run sum.yaml --backend sim "

static Project *project_with_baseline(void)
{
    Project *project = project_new();
    samebits(project, 0, RUN "--json old.json");
    return project;
}

static void changed_bits_fail_and_name_the_source(void)
{
    g_autoptr(Project) project = project_with_baseline();
    assert_contains(samebits(project, 0, RUN "--baseline old.json")->out, "3 unchanged");
    project_edit(project, "sum.cu", "3.0f", "3.000001f");
    const Command *run = samebits(project, 1, RUN "--baseline old.json --json new.json");
    const Command *diff = samebits(project, 1, "diff old.json new.json");
    g_assert_true(g_str_has_suffix(run->out, diff->out));
    assert_contains(diff->out, "changed bits: y, block 64");
    assert_contains(diff->out, "source: sum.cu");
    assert_contains(diff->out, "1 regressed");
    assert_contains(project_result(project, "new.json")->regressions[0], "sum/scale: changed bits");
}

static void a_new_race_fails_and_its_repair_does_not(void)
{
    g_autoptr(Project) project = project_with_baseline();
    project_edit(project, "sum.cu", "__syncthreads();", "");
    samebits(project, 1, RUN "--json new.json");
    const Command *broken = samebits(project, 1, "diff old.json new.json");
    assert_contains(broken->out, "contract tolerance no longer holds");
    assert_contains(broken->out, "new finding: data-race at sum.cu:");
    assert_contains(samebits(project, 0, "diff new.json old.json")->out, "verdict: racy -> bitwise-reproducible");
}

static void a_finding_whose_lines_moved_is_not_new_but_a_second_one_is(void)
{
    g_autoptr(Project) project = project_new();
    project_edit(project, "sum.cu", "__syncthreads();", "");
    samebits(project, 1, RUN "--json old.json");
    project_edit(project, "sum.cu", "__global__ void scale", "\n\n\n__global__ void scale");
    project_edit(project, "sum.cu", "63 - threadIdx.x", "63-threadIdx.x");
    samebits(project, 1, RUN "--json new.json");
    samebits(project, 0, "diff old.json new.json");

    project_edit(project, "sum.cu", "63-threadIdx.x];", "63-threadIdx.x];\n    y[64] = threadIdx.x;");
    samebits(project, 1, RUN "--json new.json");
    assert_contains(samebits(project, 1, "diff old.json new.json")->out, "new finding: data-race at sum.cu:20");
}

static void lost_coverage_fails_and_more_does_not(void)
{
    g_autoptr(Project) project = project_with_baseline();
    samebits(project, 0, RUN "--variant scale --blocks 64 --json less.json");
    const Command *diff = samebits(project, 1, "diff old.json less.json");
    assert_contains(diff->out, "lost coverage: block 128");
    assert_contains(diff->out, "lost coverage: it has no result");
    samebits(project, 0, "diff less.json old.json");

    project_edit(project, "old.json", "\"races\":\"done\"", "\"races\":\"off\"");
    assert_contains(samebits(project, 1, "diff less.json old.json")->out, "race check: done -> off");
}

static void a_reduced_check_fails_only_if_the_job_changed(void)
{
    g_autoptr(Project) project = project_with_baseline();
    scratch_write(project->scratch, "new.json", project_text(project, "old.json"), -1);
    project_edit(project, "new.json", "\"races\":\"done\"", "\"races\":\"reduced\",\"races_detail\":\"1 of 8 blocks\"");
    assert_contains(samebits(project, 0, "diff old.json new.json")->out,
                    "note          race check: done -> reduced: 1 of 8 blocks");
    assert_contains(samebits(project, 0, "diff new.json old.json")->out, "better        race check: reduced -> done");

    project_edit(project, "new.json", "\"value\":\"512\"", "\"value\":\"1024\"");
    assert_contains(samebits(project, 1, "diff old.json new.json")->out, "lost coverage: race check: done -> reduced");
}

static void other_inputs_or_another_device_excuse_other_bits(void)
{
    g_autoptr(Project) project = project_with_baseline();
    samebits(project, 0, RUN "--seed 7 --json new.json");
    const Command *diff = samebits(project, 0, "diff old.json new.json");
    assert_contains(diff->out, "bits were not compared");
    assert_contains(diff->out, "seed: 0 -> 7");

    project_edit(project, "sum.cu", "3.0f", "3.000001f");
    samebits(project, 0, RUN "--json new.json");
    project_relabel(project, "old.json", "GPU A", NULL);
    project_relabel(project, "new.json", "GPU B", NULL);
    assert_contains(samebits(project, 0, "diff old.json new.json")->out, "device: GPU A -> GPU B");
}

static void replacing_atomics_is_an_improvement(void)
{
    g_autoptr(Project) project = project_with_baseline();
    project_edit(project, "sum.cu", "if (i < n) atomicAdd(y, x[i]);",
                 "for (int k = 0; i == 0 && k < n; k++) *y += x[(k + blockDim.x) % n];");
    assert_contains(samebits(project, 0, RUN "--baseline old.json")->out, "contract run-to-run now holds");
}

static void a_waived_finding_does_not_fail(void)
{
    g_autoptr(Project) project = project_with_baseline();
    project_edit(project, "sum.cu", "    __syncthreads();",
                 "    __syncthreads(); __shared__ volatile int last; last = threadIdx.x;");
    samebits(project, 1, RUN "--baseline old.json");
    project_edit(project, "sum.yaml", "runs: 8", "runs: 8\nallow: [{cause: data-race, reason: never read}]");
    assert_contains(samebits(project, 0, RUN "--baseline old.json")->out, "is now listed (waived)");
}

static void what_cannot_be_compared_is_status_2(void)
{
    g_autoptr(Project) project = project_with_baseline();
    scratch_write(project->scratch, "empty.json", "{\"format\": 1}", -1);
    assert_contains(samebits(project, 2, "diff empty.json old.json")->err, "nothing to compare");
    assert_contains(samebits(project, 2, "diff old.json absent.json")->err, "absent.json");
    assert_contains(samebits(project, 2, "diff old.json")->err, "two results");
    g_assert_cmpstr(samebits(project, 2, RUN "--baseline absent.json")->out, ==, "");
}

static void git_bisect_finds_the_commit_that_changed_the_bits(void)
{
    g_autofree char *git = g_find_program_in_path("git");
    if (!git) {
        g_test_skip("there is no git");
        return;
    }
    g_autoptr(Project) project = project_with_baseline();
    assert_status(project_spawn(project, "git init -q"), 0);
    assert_status(project_spawn(project, "git add sum.cu sum.yaml"), 0);
    for (int commit = 0; commit < 6; commit++) {
        project_edit(project, "sum.cu", commit == 3 ? "3.0f" : "__global__ void scale",
                     commit == 3 ? "3.000001f" : "\n__global__ void scale");
        const char *line = "git -c user.name=test -c user.email=test@example.org commit -qam step";
        assert_status(project_spawn(project, sb_pool_printf(project->pool, "%s%d", line, commit)), 0);
    }
    assert_status(project_spawn(project, "git bisect start HEAD HEAD~5"), 0);
    assert_status(project_spawn(project, "git bisect run samebits " RUN "--baseline old.json"), 0);
    g_assert_cmpstr(project_spawn(project, "git log -1 --format=%s bisect/bad")->out, ==, "step3\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(changed_bits_fail_and_name_the_source);
    ADD_TEST(a_new_race_fails_and_its_repair_does_not);
    ADD_TEST(a_finding_whose_lines_moved_is_not_new_but_a_second_one_is);
    ADD_TEST(lost_coverage_fails_and_more_does_not);
    ADD_TEST(a_reduced_check_fails_only_if_the_job_changed);
    ADD_TEST(other_inputs_or_another_device_excuse_other_bits);
    ADD_TEST(replacing_atomics_is_an_improvement);
    ADD_TEST(a_waived_finding_does_not_fail);
    ADD_TEST(what_cannot_be_compared_is_status_2);
    ADD_TEST(git_bisect_finds_the_commit_that_changed_the_bits);
    return g_test_run();
}
