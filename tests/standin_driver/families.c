#include "standin_driver/families.h"

#include <stdio.h>

char *driver_program(const char *name)
{
    g_autofree char *build = g_path_get_dirname(program_path());
    char *path = g_strconcat(build, "/tests/standin_driver/driver_", name, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        printf("skipped: %s was not built\n", path);
        exit(EXIT_SKIPPED);
    }
    return path;
}

void assert_prints_expected(const Command *command, const char *family)
{
    g_autofree char *name = g_strconcat("tests/standin_driver/programs/", family, ".expected", NULL);
    g_autofree char *path = source_path(name), *expected = NULL;
    g_assert_true(g_file_get_contents(path, &expected, NULL, NULL));
    if (!g_str_has_prefix(command->out, expected))
        g_error("%s differs from %s:\n%s%s", family, name, command->out, command->err);
}

void add_family_tests(GTestDataFunc test)
{
    static const char *const families[] = {"contexts", "memory", "copies", "streams", "launches", "graphs", "hopper"};
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        g_autofree char *name = g_strconcat("/prints_what_the_manual_says/", families[i], NULL);
        g_test_add_data_func(name, families[i], test);
    }
}
