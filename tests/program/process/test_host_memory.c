/* The host's accesses to memory that the device is using are found, and a correct program notices nothing. */
#include "experiment/compile/toolkit.h"
#include "result/store/store.h"
#include "support/command.h"

static Scratch *scratch;
static const char *source, *program;

static Command *check(const char *scenario)
{
    const char *json = scratch_path(scratch, scenario);
    Command *command = command_run("check", "--backend=sim", "--json", json, "--", program, scenario, NULL);
    g_autoptr(GError) error = NULL;
    command->result = sb_result_read(command->pool, json, &error);
    g_assert_no_error(error);
    return command;
}

static int line_of(const char *mark)
{
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(source, &text, NULL, NULL));
    assert_contains(text, mark);
    int line = 1;
    for (const char *at = text, *end = strstr(text, mark); at < end; at++)
        line += *at == '\n';
    return line;
}

static void each_racing_access_is_found_at_its_line(void)
{
    static const char *const marks[] = {"/* read after its neighbour */", "/* write */", "/* fwrite */",
                                        "/* registered */"};
    g_autoptr(Command) command = check("races");
    assert_status(command, 1);
    assert_contains(command->out, "finished");
    const SbVariantResult *host = assert_verdict(command, "the host", "racy", "stream-race");
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        assert_finding(command, host, "stream-race", line_of(marks[i]));
    g_assert_cmpuint(host->findings.count, ==, G_N_ELEMENTS(marks));
}

static void passes(const void *scenario)
{
    g_autoptr(Command) command = check(scenario);
    assert_status(command, 0);
    assert_contains(command->out, "finished");
}

static void a_real_crash_still_ends_the_program(void)
{
    g_autoptr(Command) command = check("crash");
    assert_status(command, 2);
    g_assert_null(strstr(command->out, "finished"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(Scratch) folder = scratch_new();
    scratch = folder;
    source = sb_pool_own(pool, source_path("tests/program/process/programs/host_memory.c"), g_free);
    program = scratch_path(scratch, "host_memory");
    g_autoptr(Command) nvcc =
        command_spawn((char *[]){(char *)sb_toolkit_nvcc(pool).path, "-g", "-nodlink", "-cudart=none", (char *)source,
                                 "-lcuda", "-lpthread", "-o", (char *)program, NULL});
    assert_status(nvcc, 0);

    ADD_TEST(each_racing_access_is_found_at_its_line);
    g_test_add_data_func("/other_bytes_of_a_watched_page_are_free_to_use", "neighbours", passes);
    g_test_add_data_func("/registered_pages_keep_their_contents_and_a_child_gets_copies", "registration", passes);
    g_test_add_data_func("/the_program_keeps_its_signal_handlers", "handlers", passes);
    g_test_add_data_func("/threads_share_a_watched_page", "threads", passes);
    ADD_TEST(a_real_crash_still_ends_the_program);
    return g_test_run();
}
