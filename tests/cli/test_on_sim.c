#include "cli/behaviour.h"
#include "model/shapes.h"

static char *findings_and_cells(const char *threads, const char *seed)
{
    g_setenv("SAMEBITS_THREADS", threads, true);
    g_autofree char *experiment = source_path("tests/cases/charge-deposit-two-scales");
    g_autoptr(Command) run = command_run("run", experiment, "--backend=sim", "--runs=5", seed, NULL);
    g_unsetenv("SAMEBITS_THREADS");
    assert_status(run, 1);
    for (size_t i = 0; i < run->result->kernel_count; i++)
        run->result->kernels[i].provenance = (SbOrigin){0};
    json_t *json = sb_shape_write(&sb_shape_result, run->result, &(SbCodec){0});
    char *text = json_dumps(json, 0);
    json_decref(json);
    return text;
}

static void one_seed_gives_one_result_on_any_number_of_threads(void)
{
    g_autofree char *one = findings_and_cells("1", "--seed=7"), *five = findings_and_cells("5", "--seed=7");
    g_autofree char *other = findings_and_cells("1", "--seed=8");
    g_assert_true(strcmp(one, five) == 0);
    g_assert_true(strcmp(one, other) != 0);
}

static void a_replay_command_shows_the_finding_again(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *experiment = write_experiment(
        scratch, "variants: {\"it's $HOME\": {launch: [{kernel: add_to, threads: n, args: [x, y, n]}]}}\n");
    g_autoptr(Command) run = command_run("run", experiment, "--backend=sim", "--set=n=77", NULL);
    const SbFinding *finding = assert_finding(run, &run->result->kernels[0], "uninitialized-read", 8);
    g_auto(GStrv) argv = NULL;
    g_assert_true(g_shell_parse_argv(finding->replay, NULL, &argv, NULL));
    g_free(argv[0]);
    argv[0] = g_strdup(program_path());
    g_autofree char *out = NULL;
    g_assert_true(g_spawn_sync(NULL, argv, NULL, G_SPAWN_DEFAULT, NULL, NULL, &out, NULL, NULL, NULL));
    assert_contains(out, "y[INDEX] += x[INDEX]");
    assert_contains(finding->replay, "--set n=77");
}

static void ctrl_c_keeps_what_has_finished(void)
{
    check_interrupt("1e6");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_behaviour_tests("sim");
    ADD_TEST(one_seed_gives_one_result_on_any_number_of_threads);
    ADD_TEST(a_replay_command_shows_the_finding_again);
    ADD_TEST(ctrl_c_keeps_what_has_finished);
    return g_test_run();
}
