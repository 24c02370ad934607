/* The monitor with NVIDIA's Sanitizer API. */
#include "program/monitor/findings.h"
#include "support/built.h"

static Command *run_on_gpu(const char *const *options, const char *scene, bool is_repaired, bool has_ptx)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *program = built_program(SCENES_FOLDER, has_ptx ? "-arch=sm_75 -lineinfo -g scenes.cu"
                                                                    : "-arch=native -lineinfo -g scenes.cu");
    g_auto(GStrv) argv = monitor_argv(scratch, options, program, scene, is_repaired);
    return with_result(command_spawn(argv), scratch);
}

typedef struct {
    const char *name, *imports, *script, *argument;
} Script;

static const Script SCRIPTS[] = {
    {"transformer", "import torch", "monitor/programs/training.py", "transformer"},
    {"resnet", "import torch", "monitor/programs/training.py", "resnet"},
    {"compiled", "import torch, triton", "monitor/programs/training.py", "compiled"},
    {"graphs", "import torch", "monitor/programs/training.py", "graphs"},
    {"repairs", "import torch", "monitor/programs/mistakes.py", "repaired"},
    {"operations", "import cupy, torch, triton", "trace/programs/operations.py", NULL},
    {"jax", "import jax", "trace/programs/jax_operations.py", NULL},
};

/* Otherwise it skips the test. */
static bool can_import(const char *statement)
{
    g_autoptr(Command) python = command_spawn((char *[]){"python3", "-c", (char *)statement, NULL});
    if (python->status != 0)
        g_test_skip(statement);
    return python->status == 0;
}

static void each_mistake_in_pytorch_is_found_at_its_line(void)
{
    if (!can_import("import torch"))
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *path = source_path("tests/program/monitor/programs/mistakes.py"), *text = NULL;
    g_autoptr(Command) run =
        with_result(command_run("check", "--backend=gpu", "--json", scratch_path(scratch, "r.json"), "--", "python3",
                                path, "broken", NULL),
                    scratch);
    g_test_message("%s%s", run->out, run->err);
    assert_status(run, 1);
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    int marks = 0;
    for (int line = 1; lines[line - 1]; line++)
        for (SbCause cause = 0; cause < SB_CAUSE_COUNT; cause++) {
            const char *mark = strstr(lines[line - 1], "  # ");
            if (!mark || g_ascii_strcasecmp(mark + strlen("  # "), sb_cause_names[cause]) != 0)
                continue;
            marks++;
            if (!find_at_lines(run, cause, false, "mistakes.py", line, 0))
                g_test_fail_printf("no %s at line %d", sb_cause_names[cause], line);
        }
    g_assert_cmpint(marks, ==, 9);
}

static void a_correct_script_passes_and_keeps_its_bits(const void *data)
{
    const Script *script = data;
    if (!can_import(script->imports))
        return;
    g_autofree char *folder = source_path("tests/program"), *path = g_build_filename(folder, script->script, NULL);
    g_autoptr(Command) check = command_run("check", "--backend=gpu", "--", "python3", path, script->argument, NULL);
    assert_status(check, 0);
    g_autoptr(Command) alone = command_spawn((char *[]){"python3", path, (char *)script->argument, NULL});
    assert_status(alone, 0);
    g_assert_cmpstr(alone->out, !=, "");
    assert_contains(check->out, alone->out);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    skip_without_gpu();
    add_monitor_tests(run_on_gpu, true);
    ADD_TEST(each_mistake_in_pytorch_is_found_at_its_line);
    for (size_t i = 0; i < G_N_ELEMENTS(SCRIPTS); i++) {
        g_autofree char *name = g_strconcat("/a_correct_script_passes_and_keeps_its_bits/", SCRIPTS[i].name, NULL);
        g_test_add_data_func(name, &SCRIPTS[i], a_correct_script_passes_and_keeps_its_bits);
    }
    return g_test_run();
}
