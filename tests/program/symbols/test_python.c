/* Which of a stack's callers remain once Python's traceback is added. */
#include "program/symbols/python.h"
#include "support/command.h"

#define IN_TORCH "  File \"/env/lib/python3.12/site-packages/torch/nn.py\", line 9 in forward\n"

static const char *callers_text(SbPool *pool, const char *traceback)
{
    SbCaller native[] = {{.function = "libffi.so.8"}, {.file = "op.cu", .line = 4, .function = "op"}};
    SbCaller *callers = native;
    size_t count = sb_add_python_callers(pool, traceback, &callers, G_N_ELEMENTS(native));
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        text = sb_pool_printf(pool, "%s%s:%d;", text, callers[i].file ? callers[i].file : "", callers[i].line);
    return text;
}

static void only_the_users_own_lines_remain(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const char *traceback = "Stack (most recent call first):\n" IN_TORCH "  File \"/code/train.py\", line 7 in step\n"
                            "  File \"<frozen runpy>\", line 88 in _run_code\n"
                            "  File \"/code/cut_short.py\", line 1";
    g_assert_cmpstr(callers_text(pool, traceback), ==, "op.cu:4;/code/train.py:7;");
}

static void escaped_names_get_their_bytes_back(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_assert_cmpstr(callers_text(pool, "  File \"/\\xe9\\u6a21\\U000000e9\\udcff.py\", line 2 in f\n"), ==,
                    "op.cu:4;/é模é\xff.py:2;");
}

static void a_stack_with_no_line_of_the_users_keeps_pythons(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbCaller *callers = NULL;
    g_assert_cmpuint(sb_add_python_callers(pool, IN_TORCH, &callers, 0), ==, 1);
    g_assert_cmpstr(callers[0].function, ==, "forward");
    g_assert_cmpstr(callers_text(pool, "  <no Python frame>\n"), ==, ":0;op.cu:4;");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(only_the_users_own_lines_remain);
    ADD_TEST(escaped_names_get_their_bytes_back);
    ADD_TEST(a_stack_with_no_line_of_the_users_keeps_pythons);
    return g_test_run();
}
