/* Runs the tracer in programs on the simulator, and makes the assertions that are made on a GPU. */
#include <glib/gstdio.h>
#include <unistd.h>

#include "program/trace/observed.h"
#include "support/built.h"

static void programs_compute_what_they_would_alone(void)
{
    const char *const scenes[] = {"verdicts", "hidden", "wide",   "threads", "allocators",
                                  "entries",  "unsafe", "killed", "children"};
    for (size_t i = 0; i < G_N_ELEMENTS(scenes); i++)
        expect_as_untraced(scenes[i]);
    g_autoptr(SbPool) pool = sb_pool_new();
    g_assert_cmpint(kernel_named(scene_result(pool, "wide"), "through_table")->verdict, ==, SB_VERDICT_BITWISE);
}

static void the_backend_is_told_and_digests_stay_within_it(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_assert_cmpstr(kernel_named(scene_result(pool, "verdicts"), "in_place")->backend, ==, "sim");
    g_autofree char *from_gpu = source_path("tests/trace/captured/steady.record");
    g_autoptr(Command) diff = command_run("diff", sb_pool_printf(pool, "%s/steady.record", captured), from_gpu, NULL);
    assert_status(diff, 2);
    assert_contains(diff->out, "digests cannot be compared");
}

static void what_the_simulator_lacks_is_reported(void)
{
    g_autofree char *scenes = g_build_filename(captured, "scenes", NULL),
                    *record = g_strconcat(scenes, ".record", NULL);
    g_autoptr(Command) replay = command_run("trace", "--backend=sim", "--", scenes, "missing", NULL);
    assert_status(replay, 2);
    assert_contains(replay->err, "the simulator lacks cudaIpcGetMemHandle");
    g_autoptr(Command) older =
        command_run("trace", "--backend=sim", "--arch=sm_80", "--record", record, "--", scenes, "children", NULL);
    assert_status(older, 2);
    assert_contains(older->err, "its PTX is for sm_90; pass --arch sm_90");
}

/* A link would not do, since the name of the program's file is in the results. */
static void install(Scratch *scratch, const char *program)
{
    g_autofree char *bytes = NULL;
    size_t size;
    g_assert_true(g_file_get_contents(program, &bytes, &size, NULL));
    const char *scenes = scratch_write(scratch, "scenes", bytes, (gssize)size);
    g_assert_cmpint(g_chmod(scenes, 0700), ==, 0);
    g_assert_cmpint(symlink(scenes, scratch_path(scratch, "steps")), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autofree char *program =
        built_program("tests/program/trace/programs", "-arch=sm_90 -nodlink simulated.cu -lcuda");
    g_autoptr(Scratch) scratch = scratch_new();
    install(scratch, program);
    captured = scratch_path(scratch, ".");
    scale = (Scale){.is_simulated = true, .runs = 8, .bins = 50, .steps = 4, .faulty_step = 2, .thread_launches = 12};
    capture("simulated");
    add_replay_tests();
    add_record_tests();
    ADD_TEST(programs_compute_what_they_would_alone);
    ADD_TEST(a_command_is_repeated_until_a_run_differs);
    ADD_TEST(the_backend_is_told_and_digests_stay_within_it);
    ADD_TEST(what_the_simulator_lacks_is_reported);
    return g_test_run();
}
