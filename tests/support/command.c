#include "support/command.h"

#include <stdio.h>
#include <sys/wait.h>

#include "gpu/backend/gpu.h"
#include "result/store/store.h"

const char *program_path(void)
{
    const char *moved = g_getenv("SAMEBITS_PROGRAM");
    return moved ? moved : SB_BINARY_DIR "/samebits";
}

Command *command_spawn(char **argv)
{
    char *out, *err;
    int status;
    g_autoptr(GError) error = NULL;
    g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &out, &err, &status, &error);
    g_assert_no_error(error);
    if (!WIFEXITED(status) || strstr(err, "Sanitizer:") || strstr(err, "runtime error:"))
        g_error("%s crashed:\n%s", argv[0], err);

    Command *command = g_new0(Command, 1);
    command->pool = sb_pool_new();
    command->status = WEXITSTATUS(status);
    command->out = sb_pool_own(command->pool, out, g_free);
    command->err = sb_pool_own(command->pool, err, g_free);
    return command;
}

Command *command_run(const char *first, ...)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *json = scratch_path(scratch, "result.json");
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_ptr_array_add(argv, (char *)program_path());
    va_list arguments;
    va_start(arguments, first);
    for (const char *argument = first; argument; argument = va_arg(arguments, const char *)) {
        g_ptr_array_add(argv, (char *)argument);
        if (argv->len == 2 && strcmp(argument, "run") == 0) {
            g_ptr_array_add(argv, "--json");
            g_ptr_array_add(argv, (char *)json);
        }
    }
    va_end(arguments);
    g_ptr_array_add(argv, NULL);

    Command *command = command_spawn((char **)argv->pdata);
    g_autoptr(GError) error = NULL;
    if (g_file_test(json, G_FILE_TEST_EXISTS))
        command->result = sb_result_read(command->pool, json, &error);
    g_assert_no_error(error);
    return command;
}

void command_free(Command *command)
{
    sb_pool_free(command->pool);
    g_free(command);
}

int await_exit(GPid pid)
{
    int status = 0;
    AWAIT(waitpid(pid, &status, WNOHANG) == pid);
    return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED;
}

void assert_status(const Command *command, int status)
{
    if (command->status != status)
        g_error("exit status %d, not %d:\n%s%s", command->status, status, command->err, command->out);
}

const SbVariantResult *assert_verdict(const Command *command, const char *name, const char *verdict, const char *cause)
{
    for (size_t i = 0; command->result && i < command->result->kernel_count; i++) {
        const SbVariantResult *variant = &command->result->kernels[i];
        bool has_cause = !cause;
        for (size_t j = 0; j < variant->cause_count; j++)
            has_cause |= g_strcmp0(sb_cause_names[variant->causes[j]], cause) == 0;
        if (strcmp(variant->name, name) == 0 && strcmp(sb_verdict_names[variant->verdict], verdict) == 0 && has_cause)
            return variant;
    }
    g_error("%s is not %s (%s):\n%s%s", name, verdict, cause ? cause : "any cause", command->err, command->out);
}

const SbFinding *assert_finding(const Command *command, const SbVariantResult *variant, const char *cause, int line)
{
    for (size_t i = 0; i < variant->findings.count; i++) {
        const SbFinding *finding = &variant->findings.items[i];
        bool has_line = line == 0;
        for (size_t j = 0; j < finding->site_count; j++)
            has_line |= finding->sites[j].line == line;
        if (has_line && strcmp(sb_cause_names[finding->cause], cause) == 0)
            return finding;
    }
    g_error("%s has no %s at line %d:\n%s", variant->name, cause, line, command->out);
}

void skip_without_gpu(void)
{
    bool absent;
    g_autoptr(GError) error = NULL;
    g_autoptr(SbGpu) gpu = sb_gpu_open(0, &absent, &error);
    if (!gpu && absent) {
        printf("skipped: %s\n", error->message);
        g_clear_error(&error);
        exit(EXIT_SKIPPED);
    }
    g_assert_no_error(error);
}
