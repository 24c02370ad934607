/* The stand-in for the driver API, under `samebits check`. */
#include "standin_driver/families.h"

static Command *check(const char *name, const char *first, const char *second)
{
    g_autofree char *program = driver_program(name);
    return command_run("check", "--backend=sim", "--devices=2", "--", program, first, second, NULL);
}

static void assert_reports(const Command *command, int status, const char *text)
{
    g_autofree char *report = g_strconcat(command->out, command->err, NULL);
    assert_status(command, status);
    assert_contains(report, text);
}

static void prints_what_the_manual_says(const void *family)
{
    g_autoptr(Command) command = check(family, NULL, NULL);
    assert_prints_expected(command, family);
    assert_status(command, 0);
}

static void races_unless_ordered(const void *name)
{
    g_autoptr(Command) racy = check("races", name, NULL), ordered = check("races", name, "ordered");
    assert_reports(racy, 1, "stream-race");
    assert_status(ordered, 0);
}

static void a_refused_launch_and_a_fault_return_their_errors(void)
{
    g_autoptr(Command) command = check("errors", NULL, NULL);
    assert_prints_expected(command, "errors");
    assert_reports(command, 1, "illegal-access");
}

static void a_call_that_is_lacking_is_named(void)
{
    g_autoptr(Command) command = check("races", "lacking", NULL);
    assert_reports(command, 2, "cuIpcGetMemHandle");
}

static void a_cubin_from_nvrtc_runs_as_its_ptx(void)
{
    g_autoptr(Command) command = check("nvrtc", NULL, NULL);
    assert_reports(command, 0, "square: 49");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_family_tests(prints_what_the_manual_says);
    static const char *const races[] = {
        "graph_edge", "child_graph",       "pageable_upload",    "device_copy", "fill",         "host_function",
        "pool_free",  "programmatic_edge", "per_thread_streams", "peer_copy",   "system_atomic"};
    for (size_t i = 0; i < G_N_ELEMENTS(races); i++) {
        g_autofree char *name = g_strconcat("/races_unless_ordered/", races[i], NULL);
        g_test_add_data_func(name, races[i], races_unless_ordered);
    }
    ADD_TEST(a_refused_launch_and_a_fault_return_their_errors);
    ADD_TEST(a_call_that_is_lacking_is_named);
    ADD_TEST(a_cubin_from_nvrtc_runs_as_its_ptx);
    return g_test_run();
}
