/* What the stand-in is expected to print is what CUDA itself prints. */
#include "standin_runtime/calls.h"

static void cuda_answers_as_expected(const void *family)
{
    g_autoptr(Command) run = command_spawn((char *[]){(char *)calls_program(), (char *)family, NULL});
    g_autofree char *expected = expected_output(family);
    g_assert_cmpstr(run->out, ==, expected);
    assert_status(run, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    skip_without_gpu();
    add_family_tests(cuda_answers_as_expected);
    return g_test_run();
}
