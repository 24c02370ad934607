/* However a program was linked with the CUDA runtime, its calls reach the stand-in, or the check says that they do not.
 */
#include <stdlib.h>

#include "experiment/compile/toolkit.h"
#include "support/command.h"

static const char square_output[] = "before\nkernel\n49\n";

static Scratch *scratch;
static const char *nvcc, *square_object, *opener;

/* The options end with NULL. */
static const char *build(const char *name, const char *input, const char *const *options)
{
    const char *path = scratch_path(scratch, name);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char *const *word = (const char *[]){nvcc, "-arch=compute_75", "-o", path, input, NULL}; *word; word++)
        g_strv_builder_add(builder, *word);
    for (; *options; options++)
        g_strv_builder_add(builder, *options);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autoptr(Command) compiler = command_spawn(argv);
    assert_status(compiler, 0);
    return path;
}

#define LINK(name, ...) build(name, square_object, (const char *[]){"-nodlink", __VA_ARGS__, NULL})
#define CHECK(...) command_run("check", "--backend=sim", "--", __VA_ARGS__, NULL)

static void assert_squares(const char *program, const char *argument)
{
    g_autoptr(Command) check = CHECK(program, argument);
    assert_status(check, 0);
    assert_contains(check->out, square_output);
    g_assert_null(strstr(check->err, "no version information"));
}

static void a_static_runtime_is_redirected(void)
{
    assert_squares(LINK("static", "-cudart=static"), NULL);
}

static void a_shared_runtime_is_replaced(void)
{
    assert_squares(LINK("shared", "-cudart=shared"), NULL);
}

static void a_static_runtime_in_a_library_opened_later_is_redirected(void)
{
    assert_squares(opener, LINK("square.so", "-shared"));
}

static char *real_runtime_path(void)
{
    static const char *const places[] = {"../../lib64/libcudart.so", "../../lib/libcudart.so"};
    g_autofree char *compiler = realpath(nvcc, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_canonicalize_filename(places[i], compiler);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    g_error("%s has no shared runtime", nvcc);
}

/* A Python wheel brings a runtime of its own, and finds it by its path. */
static void a_shared_runtime_found_by_its_path_is_redirected(void)
{
    g_autofree char *runtime = real_runtime_path(), *folder = g_path_get_dirname(runtime);
    g_autofree char *rpath = g_strconcat("-Xlinker=--disable-new-dtags,-rpath,", folder, NULL);
    assert_squares(LINK("rpath", "-cudart=shared", rpath), NULL);

    g_autoptr(Command) check = CHECK(opener, runtime, "runtime");
    assert_contains(check->out, "status 0, a device");
}

static void a_stripped_static_runtime_is_reported_with_the_way_out(void)
{
    const char *commands[][2] = {{LINK("stripped", "-Xlinker=-s")},
                                 {opener, LINK("stripped.so", "-shared", "-Xlinker=-s")}};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(Command) check = CHECK(commands[i][0], commands[i][1]);
        g_autofree char *said = g_strconcat(check->out, check->err, NULL);
        assert_status(check, 2);
        assert_contains(said, "-cudart shared");
    }
}

static void a_shell_passes_the_stand_in_on(void)
{
    g_autoptr(Command) check = CHECK("sh", "-c", "\"$0\" | cat", LINK("piped", "-cudart=shared"));
    assert_status(check, 0);
    assert_contains(check->out, square_output);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(Scratch) folder = scratch_new();
    scratch = folder;
    g_autofree char *square = source_path("tests/program/process/programs/square.cu");
    g_autofree char *open_library = source_path("tests/program/process/programs/open_library.c");
    nvcc = sb_toolkit_nvcc(pool).path;
    square_object = build("square.o", square, (const char *[]){"-c", "-Xcompiler=-fPIC", NULL});
    opener = build("open_library", open_library, (const char *[]){"-nodlink", "-cudart=none", "-ldl", NULL});

    ADD_TEST(a_static_runtime_is_redirected);
    ADD_TEST(a_shared_runtime_is_replaced);
    ADD_TEST(a_static_runtime_in_a_library_opened_later_is_redirected);
    ADD_TEST(a_shared_runtime_found_by_its_path_is_redirected);
    ADD_TEST(a_stripped_static_runtime_is_reported_with_the_way_out);
    ADD_TEST(a_shell_passes_the_stand_in_on);
    return g_test_run();
}
