/* Everything that runs on several threads does so here, briefly, for a build with ThreadSanitizer. */
#include "faults/victim.h"

/* Returns what it printed. */
static const char *run_on(Project *project, int threads, const char *options)
{
    const char *setting = sb_pool_printf(project->pool, "SAMEBITS_THREADS=%d", threads);
    const Command *run = project_spawn(project, victim_line(project, setting, options));
    assert_status(run, 1);
    return run->out;
}

static void compiling_filling_and_simulating_give_what_one_thread_gives(void)
{
    const char *options = "--backend sim --device 0,0 --archs sm_75,sm_80 --verbose";
    g_autoptr(Project) project = victim_project();
    project_edit(project, "sum.yaml", "count: n, init: normal", "count: 200000, init: normal");
    const char *threaded = run_on(project, 4, options);
    g_assert_cmpstr(threaded, ==, run_on(project, 1, options));
}

static void two_gpus_each_get_a_race_check(void)
{
    g_autoptr(Project) project = victim_project();
    project_edit(project, "sum.yaml", "scale: {", "scale: {params: {wide: 1e9}, sim: {params: {wide: 512}}, ");
    project_edit(project, "sum.yaml", "scale, threads: n", "scale, threads: wide");
    run_on(project, 4, "--backend gpu --device all");
    assert_contains(project_variant(project, RESULT, "scale")->checks.races_detail, "`sim:` sizes");
    g_assert_cmpint(project_variant(project, RESULT, "reverse")->causes[0], ==, SB_CAUSE_DATA_RACE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(compiling_filling_and_simulating_give_what_one_thread_gives);
    ADD_TEST(two_gpus_each_get_a_race_check);
    return g_test_run();
}
