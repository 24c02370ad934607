/* A long `run`: on several devices, killed, or short of room. */
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/resource.h>

#include "support/project.h"

#define RUN "run sum.yaml --backend sim --json r.json "

static void devices_of_one_kind_share_the_variants(void)
{
    g_autoptr(Project) project = project_new();
    const char *alone = samebits(project, 0, RUN)->out;
    g_assert_cmpstr(samebits(project, 0, RUN "--device '0, 0,0'")->out, ==, alone);
    g_assert_cmpstr(samebits(project, 0, RUN "--device all")->out, ==, alone);
    assert_contains(samebits(project, 2, RUN "--device 0,,1")->err, "--device");
}

/* Stops a run in its last variant, which cannot finish first: an input tells it how far to count. That input is then
 * made small, which leaves the other two variants as they were. */
static Project *project_stopped_by(int signal)
{
    Project *project = project_new();
    const float zeros[512] = {0};
    scratch_write(project->scratch, "x.bin", zeros, sizeof zeros);
    project_edit(project, "sum.yaml", "init: normal", "file: x.bin");
    project_edit(project, "sum.cu", "__global__ void reverse",
                 "__global__ void count(const volatile long *end) { for (long i = 0; i < *end; i++) continue; }\n"
                 "__global__ void reverse");
    project_edit(project, "sum.yaml", "reverse: {launch: [",
                 "reverse: {buffers: {end: {type: i64, count: 1, file: end.bin}},\n"
                 "            launch: [{kernel: count, grid: 1, block: 1, args: [end]}, ");
    scratch_write(project->scratch, "end.bin", &(int64_t){INT64_MAX}, sizeof(int64_t));
    GPid run = project_start(project, "samebits " RUN);
    AWAIT(count_files("r.json.partial", ".json") >= 2);
    kill(run, signal);
    await_exit(run);
    scratch_write(project->scratch, "end.bin", &(int64_t){1}, sizeof(int64_t));
    return project;
}

static void a_killed_run_resumes_and_the_next_starts_anew(void)
{
    g_autoptr(Project) project = project_stopped_by(SIGKILL);
    const Command *resumed = samebits(project, 0, RUN);
    assert_contains(resumed->err, "resumed: 2 of the 3 variants");
    g_assert_false(g_file_test("r.json.partial", G_FILE_TEST_EXISTS));
    const Command *next = samebits(project, 0, RUN);
    g_assert_cmpstr(next->err, ==, "");
    g_assert_cmpstr(next->out, ==, resumed->out);
}

static void an_interrupted_run_resumes(void)
{
    g_autoptr(Project) project = project_stopped_by(SIGTERM);
    assert_contains(project_result(project, "r.json")->problems[0], "interrupted after 2 variants");
    assert_contains(samebits(project, 0, RUN "--device 0,0")->err, "resumed: 2");
}

static void nothing_is_resumed_after_a_change(void)
{
    for (int change = 0; change < 4; change++) {
        g_autoptr(Project) project = project_stopped_by(SIGKILL);
        const float ones[512] = {1};
        if (change == 0)
            scratch_write(project->scratch, "x.bin", ones, sizeof ones);
        if (change == 1)
            project_edit(project, "sum.cu", "3.0f", "4.0f");
        const char *option = change == 2 ? "--runs 9" : change == 3 ? "--fresh" : "";
        g_assert_cmpstr(samebits(project, 0, RUN "%s", option)->err, ==, "");
    }
}

static void a_result_that_does_not_fit_leaves_the_earlier_one(void)
{
    g_autoptr(Project) project = project_new();
    samebits(project, 0, RUN);
    const char *earlier = project_text(project, "r.json");
    size_t files = count_files(".", "");

    struct rlimit usual;
    g_assert_cmpint(getrlimit(RLIMIT_FSIZE, &usual), ==, 0);
    g_assert_cmpint(setrlimit(RLIMIT_FSIZE, &(struct rlimit){strlen(earlier) * 3 / 4, usual.rlim_max}), ==, 0);
    const Command *cramped = project_spawn(project, "samebits " RUN "--seed 1");
    g_assert_cmpint(setrlimit(RLIMIT_FSIZE, &usual), ==, 0);

    assert_status(cramped, 2);
    assert_contains(cramped->err, "--json: ");
    g_assert_cmpstr(project_text(project, "r.json"), ==, earlier);
    g_assert_cmpuint(count_files(".", ""), ==, files + 1);
    assert_contains(samebits(project, 0, RUN "--seed 1")->err, "resumed: 3 of the 3");
}

static void the_script_keeps_users_text_as_text(void)
{
    g_autoptr(Project) project = project_new();
    const char *name = "it's $(touch oops)\n#SBATCH.yaml";
    scratch_write(project->scratch, name, project_text(project, "sum.yaml"), -1);
    g_autofree char *quoted = g_shell_quote(name);
    const char *out =
        samebits(project, 0, "submit %s --dry-run --backend sim --shards 1 --set 'n=2 * 64' --folder '`x` y'", quoted)
            ->out;
    g_assert_false(g_file_test("`x` y", G_FILE_TEST_EXISTS));

    char **sbatch = project_argv(project, sb_pool_printf(project->pool, "%.*s", (int)strcspn(out, "\n"), out));
    g_autofree char *folder = g_path_get_dirname(sbatch[g_strv_length(sbatch) - 1]);
    g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
    scratch_write(project->scratch, "task.sh", strstr(out, "#!/bin/sh"), -1);
    assert_status(project_spawn(project, "env SLURM_ARRAY_TASK_ID=0 sh task.sh"), 0);
    g_assert_false(g_file_test("oops", G_FILE_TEST_EXISTS));
    const SbVariantResult *variant =
        project_variant(project, sb_pool_printf(project->pool, "%s/shard-0.json", folder), "scale");
    g_assert_cmpuint(variant->cells[0].plain.outputs[0].count, ==, 128);
    assert_contains(samebits(project, 2, "submit sum.yaml --dry-run --gpu 'a100;ls'")->err, "--gpu");
}

static void a_job_on_another_cluster_is_cancelled_there(void)
{
    g_autoptr(Project) project = project_new();
    const char *sbatch = "#!/bin/sh\necho '77;north'\n: >submitted\nexec sleep 60\n",
               *scancel = "#!/bin/sh\necho \"$@\" >cancelled\n";
    g_assert_cmpint(g_chmod(scratch_write(project->scratch, "tools/sbatch", sbatch, -1), 0700), ==, 0);
    g_assert_cmpint(g_chmod(scratch_write(project->scratch, "tools/scancel", scancel, -1), 0700), ==, 0);
    GPid submit = project_start(
        project,
        sb_pool_printf(project->pool, "env 'PATH=tools:%s' samebits submit sum.yaml --backend sim --json r.json",
                       g_getenv("PATH")));
    AWAIT(g_file_test("submitted", G_FILE_TEST_EXISTS));
    kill(submit, SIGINT);
    g_assert_cmpint(await_exit(submit), ==, 2);
    g_assert_cmpstr(project_text(project, "cancelled"), ==, "-M north 77\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(devices_of_one_kind_share_the_variants);
    ADD_TEST(a_killed_run_resumes_and_the_next_starts_anew);
    ADD_TEST(an_interrupted_run_resumes);
    ADD_TEST(nothing_is_resumed_after_a_change);
    ADD_TEST(a_result_that_does_not_fit_leaves_the_earlier_one);
    ADD_TEST(the_script_keeps_users_text_as_text);
    ADD_TEST(a_job_on_another_cluster_is_cancelled_there);
    return g_test_run();
}
