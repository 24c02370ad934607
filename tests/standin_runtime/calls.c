#include "standin_runtime/calls.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <unistd.h>
#include <xxhash.h>

#include "experiment/compile/toolkit.h"

static const char *const options[] = {"-gencode=arch=compute_75,code=compute_75", "-lineinfo"};

static char *read_source(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GError) error = NULL;
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, &error);
    g_assert_no_error(error);
    return text;
}

/* The sum does not depend on the order in which the folder lists its files. */
static uint64_t digest_sources(const char *folder, const char *compiler)
{
    uint64_t sum = g_str_hash(compiler) + g_str_hash(options[0]) + g_str_hash(options[1]);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *text = read_source(folder, name);
        sum += XXH3_64bits(text, strlen(text));
    }
    return sum;
}

const char *calls_program(void)
{
    static char *program;
    if (program)
        return program;
    g_autoptr(SbPool) pool = sb_pool_new();
    SbTool nvcc = sb_toolkit_nvcc(pool);
    g_assert_cmpstr(nvcc.problem, ==, NULL);
    g_autofree char *folder = source_path("tests/standin_runtime/program");
    const char *cache = g_getenv("SAMEBITS_CACHE") ? g_getenv("SAMEBITS_CACHE") : SB_BINARY_DIR "/cache";
    program = g_strdup_printf("%s/runtime-calls-%016" PRIx64, cache, digest_sources(folder, nvcc.version));
    if (g_file_test(program, G_FILE_TEST_IS_EXECUTABLE))
        return program;

    /* Another test may be compiling it too. */
    g_autofree char *draft = g_strdup_printf("%s.%d", program, getpid());
    g_auto(GStrv) environment = sb_toolkit_activate(nvcc.path);
    const char *argv[] = {nvcc.path, options[0], options[1], "-w", "main.cu", "per_thread.cpp", "-o", draft, NULL};
    g_autoptr(GError) error = NULL;
    int status;
    g_assert_cmpint(g_mkdir_with_parents(cache, 0777), ==, 0);
    g_spawn_sync(folder, (char **)argv, environment, G_SPAWN_DEFAULT, NULL, NULL, NULL, NULL, &status, &error);
    g_assert_no_error(error);
    g_assert_cmpint(status, ==, 0);
    g_assert_cmpint(g_rename(draft, program), ==, 0);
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
