/* Resolves the stacks of programs/launches.cu, whose host code nvcc generates once and the host compiler builds. */
#include "experiment/compile/toolkit.h"
#include "program/symbols/symbols.h"
#include "support/command.h"

static Scratch *scratch;

static void must_run(const char *const *argv)
{
    g_autoptr(Command) command = command_spawn((char **)argv);
    assert_status(command, 0);
}
#define MUST_RUN(...) must_run((const char *const[]){__VA_ARGS__, NULL})

static const char *build(const char *optimization)
{
    const char *host = scratch_path(scratch, "host.ii"), *runtime = scratch_path(scratch, "runtime.o");
    const char *program = scratch_path(scratch, optimization + 1);
    if (!g_file_test(host, G_FILE_TEST_EXISTS)) {
        g_autoptr(SbPool) pool = sb_pool_new();
        g_autofree char *source = source_path("tests/program/symbols/programs/launches.cu");
        g_autofree char *stubs = source_path("tests/program/symbols/programs/runtime.cpp");
        MUST_RUN(sb_toolkit_nvcc(pool).path, "-cuda", "-arch=compute_80", source, "-o", host);
        MUST_RUN("c++", "-c", stubs, "-o", runtime);
    }
    if (!g_file_test(program, G_FILE_TEST_EXISTS))
        MUST_RUN("c++", "-g", optimization, host, runtime, "-ldl", "-o", program);
    return program;
}

static void append_callers(GString *text, SbSymbols *symbols, const SbHostFrame *frames, size_t count)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbCaller *callers;
    count = sb_symbols_resolve(symbols, pool, frames, count, &callers);
    for (size_t i = 0; i < count; i++) {
        g_assert_true(callers[i].file ? g_str_has_suffix(callers[i].file, "/launches.cu") : callers[i].line == 0);
        g_string_append_printf(text, "%s%s:%d", i ? " " : "", callers[i].function, callers[i].line);
    }
    g_string_append_c(text, '\n');
}

static void assert_stacks(const char *program, bool lacks_lines, const char *expected)
{
    g_autoptr(Command) run = command_spawn((char *[]){(char *)program, NULL});
    assert_status(run, 0);
    g_autoptr(SbSymbols) symbols = sb_symbols_new();
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(run->out, "\n", -1);
    for (char **line = lines; *line && **line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, "\t", -1);
        size_t count = g_strv_length(words) / 2;
        g_autofree SbHostFrame *frames = g_new(SbHostFrame, count);
        for (size_t i = 0; i < count; i++)
            frames[i] = (SbHostFrame){words[2 * i + 1], g_ascii_strtoull(words[2 * i], NULL, 16)};
        append_callers(text, symbols, frames, count);
    }
    g_assert_cmpstr(text->str, ==, expected);
    g_assert_cmpint(sb_symbols_lacked_lines(symbols), ==, lacks_lines);
}

static void a_stack_starts_at_the_line_of_the_launch(void)
{
    static const char expected[] = "main:29\n"
                                   "main:30\n"
                                   "ns::plain:13 main:31\n"
                                   "ns::Launcher::go:21 main:32\n"
                                   "main::operator():33 main:34\n"
                                   "main:36\n";
    assert_stacks(build("-O0"), false, expected);
    assert_stacks(build("-O2"), false, expected);
}

static void without_debug_information_the_symbols_name_the_callers(void)
{
    const char *program = scratch_path(scratch, "no-lines");
    MUST_RUN("strip", "--strip-debug", build("-O0"), "-o", program);
    assert_stacks(program, true,
                  "main:0\nmain:0\nns::plain:0 main:0\nmain:0\nmain::{lambda#1}::operator():0 main:0\nmain:0\n");
}

static void an_object_that_tells_nothing_is_named_itself(void)
{
    g_autoptr(SbSymbols) symbols = sb_symbols_new();
    g_autoptr(GString) text = g_string_new(NULL);
    SbHostFrame frames[] = {{scratch_path(scratch, "gone.so"), 1},
                            {scratch_write(scratch, "text", "no ELF", -1), 1},
                            {build("-O0"), 1},
                            {"/lib/libc.so.6", 1}};
    append_callers(text, symbols, frames, G_N_ELEMENTS(frames));
    g_assert_cmpstr(text->str, ==, "gone.so:0 text:0 O0:0\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch = scratch_new();
    ADD_TEST(a_stack_starts_at_the_line_of_the_launch);
    ADD_TEST(without_debug_information_the_symbols_name_the_callers);
    ADD_TEST(an_object_that_tells_nothing_is_named_itself);
    int status = g_test_run();
    scratch_free(scratch);
    return status;
}
