/* The real driver prints what the stand-in must. */
#include "standin_driver/families.h"

static void prints_what_the_manual_says(const void *family)
{
    g_autofree char *program = driver_program(family);
    g_autoptr(Command) command = command_spawn((char *[]){program, NULL});
    if (command->status == EXIT_SKIPPED)
        return g_test_skip("the GPU is too old");
    assert_prints_expected(command, family);
    assert_status(command, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    skip_without_gpu();
    g_test_add_data_func("/prints_what_the_manual_says/errors", "errors", prints_what_the_manual_says);
    add_family_tests(prints_what_the_manual_says);
    return g_test_run();
}
