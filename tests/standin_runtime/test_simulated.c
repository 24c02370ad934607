/* The stand-in answers the runtime API's calls as CUDA documents them. */
#include "standin_runtime/calls.h"

static Command *check(const char *family)
{
    return command_run("check", "--backend", "sim", "--", calls_program(), family, NULL);
}

static void standin_answers_as_expected(const void *family)
{
    g_autoptr(Command) run = check(family);
    g_autofree char *expected = expected_output(family);
    /* The report follows the program's own output. */
    g_autofree char *printed = g_strndup(run->out, strlen(expected));
    g_assert_cmpstr(printed, ==, expected);
    assert_status(run, strcmp(family, "sticky") == 0 ? 1 : 0);
}

static void call_that_it_lacks_is_reported_by_name(void)
{
    g_autoptr(Command) run = check("unsupported");
    assert_status(run, 2);
    assert_contains(run->out, "the last error: cudaErrorNotSupported");
    assert_contains(run->err, "cudaIpcGetMemHandle");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_family_tests(standin_answers_as_expected);
    ADD_TEST(call_that_it_lacks_is_reported_by_name);
    return g_test_run();
}
