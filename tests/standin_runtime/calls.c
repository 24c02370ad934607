#include "standin_runtime/calls.h"

#include "support/built.h"

static char *read_source(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GError) error = NULL;
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, &error);
    g_assert_no_error(error);
    return text;
}

const char *calls_program(void)
{
    static char *program;
    if (!program)
        program = built_program("tests/standin_runtime/program",
                                "-gencode=arch=compute_75,code=compute_75 -lineinfo main.cu per_thread.cpp");
    return program;
}

/* Each is a line such as "[memory]" and then the output, without its last newline. */
static GStrv read_sections(void)
{
    g_autofree char *folder = source_path("tests/standin_runtime");
    g_autofree char *text = read_source(folder, "expected.txt");
    return g_strsplit(g_strchomp(text), "\n\n", -1);
}

void add_family_tests(GTestDataFunc test)
{
    g_auto(GStrv) sections = read_sections();
    for (char **section = sections; *section; section++) {
        char *family = g_strndup(*section + 1, strcspn(*section + 1, "]"));
        g_autofree char *path = g_strconcat("/", family, NULL);
        g_test_add_data_func_full(path, family, test, g_free);
    }
}

char *expected_output(const char *family)
{
    g_auto(GStrv) sections = read_sections();
    g_autofree char *heading = g_strdup_printf("[%s]\n", family);
    for (char **section = sections; *section; section++)
        if (g_str_has_prefix(*section, heading))
            return g_strconcat(*section + strlen(heading), "\nfinished\n", NULL);
    g_error("expected.txt lacks %s", heading);
}
