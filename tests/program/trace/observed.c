#include "program/trace/observed.h"

const char *captured;
Scale scale = {.runs = 20, .bins = 1000, .steps = 40, .faulty_step = 37, .thread_launches = 160};

const char *captured_text(SbPool *pool, const char *name, const char *ending)
{
    char *text;
    g_assert_true(g_file_get_contents(sb_pool_printf(pool, "%s/%s.%s", captured, name, ending), &text, NULL, NULL));
    return sb_pool_own(pool, text, g_free);
}

void capture(const char *part)
{
    g_autofree char *script = source_path("tests/program/trace/capture.sh");
    g_autoptr(Command) run =
        command_spawn((char *[]){script, (char *)program_path(), (char *)captured, (char *)part, NULL});
    assert_status(run, 0);
}

void expect_as_untraced(const char *name)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_assert_cmpstr(captured_text(pool, name, "untraced"), !=, "");
    g_assert_cmpstr(captured_text(pool, name, "traced"), ==, captured_text(pool, name, "untraced"));
}
