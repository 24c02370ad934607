/* The command, its worker, its compiler or the driver gives out. */
#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <unistd.h>

#include "faults/victim.h"

enum { ROUNDS = 6 };

static const int SIGNALS[] = {SIGKILL, SIGTERM, SIGHUP};

static void write_script(Project *project, const char *name, const char *commands)
{
    const char *text = sb_pool_printf(project->pool, "#!/bin/sh\n%s\n", commands);
    g_assert_cmpint(g_chmod(scratch_write(project->scratch, name, text, -1), 0700), ==, 0);
}

/* Returns the line of a run that compiles with a script. */
static const char *use_compiler(Project *project, const char *commands)
{
    project_edit(project, "sum.yaml", "compiler: nvrtc\n", "");
    write_script(project, "nvcc",
                 sb_pool_printf(project->pool, "[ $1 != --version ] || exec echo , V13.0\n%s", commands));
    return victim_line(project, "SAMEBITS_NVCC=./nvcc", "--backend sim");
}

static void a_compilers_stages_and_files_go_with_the_run(void)
{
    g_autoptr(Project) project = victim_project();
    const char *line = use_compiler(project, "touch \"$TMPDIR/half-written\"; sleep 61 & wait");
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNALS); i++) {
        GPid run = project_start(project, line);
        AWAIT(find_process(project, "61"));
        g_assert_cmpuint(count_files("disk/tmp", ""), >, 0);
        kill(run, SIGNALS[i]);
        g_assert_cmpint(await_exit(run), ==, SIGNALS[i] == SIGTERM ? 2 : KILLED);
        assert_nothing_left(project);
    }
}

/* Starts a run, and holds it inside NVRTC with a lease on a header, until `*lease` is closed. 0 without leases. */
static GPid start_and_hold_in_nvrtc(Project *project, int *lease)
{
    const char *header = scratch_write(project->scratch, "held.h", "", -1);
    project_edit(project, "sum.yaml", "runs: 8",
                 sb_pool_printf(project->pool, "runs: 8\noptions: ['--pre-include=%s']", header));
    *lease = open(header, O_RDONLY | O_CLOEXEC);
    /* The holder is sent a signal, and this one does nothing. */
    if (fcntl(*lease, F_SETSIG, SIGURG) != 0 || fcntl(*lease, F_SETLEASE, F_WRLCK) != 0) {
        g_test_skip("the temporary folder's file system has no leases");
        close(*lease);
        return 0;
    }
    GPid run = project_start(project, victim_line(project, "", "--backend sim"));
    AWAIT(fcntl(*lease, F_GETLEASE) != F_WRLCK);
    return run;
}

/* Returns once the process has taken the signal, since two that are pending count as one. */
static void deliver(Project *project, GPid pid, int number)
{
    const char *status = sb_pool_printf(project->pool, "/proc/%d/status", pid);
    kill(pid, number);
    AWAIT(g_regex_match_simple("ShdPnd:\\s0+$", project_text(project, status), G_REGEX_MULTILINE, 0));
}

/* NVRTC installs handlers of its own while it compiles. */
static void an_interrupt_inside_nvrtc_is_still_ours(void)
{
    static const int interrupts[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < G_N_ELEMENTS(interrupts); i++) {
        g_autoptr(Project) project = victim_project();
        int lease;
        GPid run = start_and_hold_in_nvrtc(project, &lease);
        if (!run)
            return;
        deliver(project, run, interrupts[i]);
        close(lease);
        g_assert_cmpint(await_exit(run), ==, 2);
        assert_contains(project_result(project, RESULT)->problems[0], "interrupted");
        assert_nothing_left(project);
    }
}

static void a_second_interrupt_kills(void)
{
    g_autoptr(Project) project = victim_project();
    int lease;
    GPid run = start_and_hold_in_nvrtc(project, &lease);
    if (!run)
        return;
    deliver(project, run, SIGINT);
    kill(run, SIGINT);
    g_assert_cmpint(await_exit(run), ==, KILLED);
    close(lease);
    assert_nothing_left(project);
}

static void a_traced_program_starts_with_no_signal_blocked(void)
{
    g_autoptr(Project) project = project_new();
    const char *line = sb_pool_printf(project->pool, "env '%s' samebits trace -- grep SigBlk /proc/self/status",
                                      idle_driver_setting(project));
    assert_contains(project_spawn(project, line)->out, "SigBlk:\t0000000000000000");
}

static void a_killed_compiler_is_not_blamed_on_the_source(void)
{
    static const char *const endings[] = {"kill -KILL $$", "sh -c 'kill -KILL $$'"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autoptr(Project) project = victim_project();
        const Command *run = project_spawn(project, use_compiler(project, endings[i]));
        assert_status(run, 2);
        assert_contains(run->err, "sum.yaml:1: nvcc did not finish (Killed)");
        g_assert_cmpuint(project_result(project, RESULT)->kernel_count, ==, 0);
        assert_nothing_left(project);
    }
}

static void a_sanitizer_counts_only_if_it_finishes_its_log(void)
{
    static const struct {
        const char *ending;
        SbCheck check;
        int status;
    } rows[] = {
        {"echo '========= ERROR SUMMARY: 0 errors' >\"$log\"", SB_CHECK_DONE, 0},
        {"sleep 61 & kill -KILL $$", SB_CHECK_UNSUPPORTED, 2},
    };
    g_autoptr(Project) project = victim_project();
    const char *path = sb_pool_printf(project->pool, "'PATH=tools:%s'", g_getenv("PATH"));
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        write_script(project, "tools/compute-sanitizer",
                     sb_pool_printf(project->pool, "log=$4; while [ $2 != --gpu-worker ]; do shift; done; \"$@\"; %s",
                                    rows[i].ending));
        assert_status(project_spawn(project, victim_line(project, path, "--sanitize --variant scale")), rows[i].status);
        g_assert_cmpint(project_variant(project, RESULT, "scale")->checks.sanitizer, ==, rows[i].check);
        assert_nothing_left(project);
    }
}

/* Returns the microseconds that it took. */
static int time_clean_run(Project *project, const char *options, const SbResult **clean)
{
    int64_t start = g_get_monotonic_time();
    *clean = victim_run(project, options);
    return (int)(g_get_monotonic_time() - start);
}

static void a_run_killed_at_any_moment_is_finished_by_the_next(const void *options)
{
    g_autoptr(Project) project = victim_project();
    const SbResult *clean;
    int duration = time_clean_run(project, options, &clean);
    for (int round = 0; round < ROUNDS; round++) {
        sb_folder_remove("disk/cache");
        GPid run = project_start(project, victim_line(project, "", options));
        g_usleep(g_test_rand_int_range(0, duration));
        kill(run, SIGNALS[round % G_N_ELEMENTS(SIGNALS)]);
        g_assert_cmpint(await_exit(run), !=, 0);
        assert_nothing_left(project);
        assert_no_wrong_verdict(project, clean);
        victim_run(project, options);
        g_assert_true(assert_no_wrong_verdict(project, clean));
    }
}

static void a_killed_worker_costs_only_its_variant(void)
{
    g_autoptr(Project) project = victim_project();
    const SbResult *clean = victim_run(project, "--backend gpu");
    project_edit(project, "sum.yaml", "scale: {", "scale: {runs: 1e9, ");
    /* The cache is filled after the worker has said hello. */
    sb_folder_remove("disk/cache");
    GPid run = project_start(project, victim_line(project, "", "--backend gpu")), worker;
    AWAIT(count_files("disk/cache", "") > 0 && (worker = find_process(project, "--gpu-worker")));
    kill(worker, SIGKILL);
    g_assert_false(assert_honest_ending(project, clean, await_exit(run)));
    const SbResult *result = project_result(project, RESULT);
    assert_contains(result->problems[0], "sum/scale: the GPU worker ended unexpectedly (Killed)");
    g_assert_cmpuint(result->kernel_count, ==, 2);
}

static void workers_killed_at_any_moment_give_no_wrong_verdict(void)
{
    const char *options = "--backend gpu --device all --runs 500";
    g_autoptr(Project) project = victim_project();
    victim_run(project, options);
    const SbResult *clean;
    int duration = time_clean_run(project, options, &clean);
    for (int round = 0; round < ROUNDS; round++) {
        GPid run = project_start(project, victim_line(project, "", options));
        g_usleep(g_test_rand_int_range(0, duration));
        GPid worker = find_process(project, "--gpu-worker");
        if (worker)
            kill(worker, SIGKILL);
        assert_honest_ending(project, clean, await_exit(run));
    }
}

static void a_failing_driver_gives_no_wrong_verdict(void)
{
    enum { ALL_CALLS = 2000 };
    g_autoptr(Project) project = victim_project();
    const SbResult *clean = victim_run(project, "--backend gpu");
    size_t cut_short = 0;
    for (int call = 1; call < ALL_CALLS; call += g_test_rand_int_range(1, call + 2)) {
        const char *setting = sb_pool_printf(project->pool, "IDLE_DRIVER_FAILS=%d", call);
        cut_short +=
            !assert_honest_ending(project, clean, project_spawn(project, victim_line(project, setting, ""))->status);
    }
    g_assert_cmpuint(cut_short, >, 0);
}

static void a_hung_driver_is_given_up_on(void)
{
    g_autoptr(Project) project = victim_project();
    project_edit(project, "sum.yaml", "runs: 8", "runs: 8\ntimeout: 0.1");
    static const int calls[] = {1, 60}; /* cuInit, and one in a run */
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        const char *settings =
            sb_pool_printf(project->pool, "SAMEBITS_DRIVER_TIMEOUT=0.5 IDLE_DRIVER_HANGS=%d", calls[i]);
        const Command *run = project_spawn(project, victim_line(project, settings, "--variant scale --device all"));
        assert_status(run, 2);
        assert_contains(run->err, "the NVIDIA driver did not return from cu");
        assert_nothing_left(project);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_compilers_stages_and_files_go_with_the_run);
    ADD_TEST(an_interrupt_inside_nvrtc_is_still_ours);
    ADD_TEST(a_second_interrupt_kills);
    ADD_TEST(a_traced_program_starts_with_no_signal_blocked);
    ADD_TEST(a_killed_compiler_is_not_blamed_on_the_source);
    ADD_TEST(a_sanitizer_counts_only_if_it_finishes_its_log);
    g_test_add_data_func("/killed-at-any-moment/sim", "--backend sim",
                         a_run_killed_at_any_moment_is_finished_by_the_next);
    g_test_add_data_func("/killed-at-any-moment/gpu", "--backend gpu --device all",
                         a_run_killed_at_any_moment_is_finished_by_the_next);
    ADD_TEST(a_killed_worker_costs_only_its_variant);
    ADD_TEST(workers_killed_at_any_moment_give_no_wrong_verdict);
    ADD_TEST(a_failing_driver_gives_no_wrong_verdict);
    ADD_TEST(a_hung_driver_is_given_up_on);
    return g_test_run();
}
