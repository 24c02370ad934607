/* nvcc compiles a small file that includes the user's. That file instantiates templates, and keeps the user's path
 * away from the shell through which nvcc starts its stages. */
#include <math.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/child.h"
#include "base/path.h"
#include "base/temporary.h"
#include "experiment/compile/nvcc_log.h"
#include "experiment/compile/translate.h"

#define PROBE "samebits_instance_"

typedef struct {
    SbTemporary folder;
    char *wrapper, *ptx, *rule;
} Workspace;

static void workspace_clear(Workspace *workspace)
{
    sb_temporary_clear(&workspace->folder);
    g_free(workspace->wrapper);
    g_free(workspace->ptx);
    g_free(workspace->rule);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Workspace, workspace_clear)

static bool prepare(const SbRequest *request, Workspace *workspace, GError **error)
{
    if (strpbrk(request->source, "\"\n\\"))
        return sb_fail(error, request->build->source.at, "nvcc cannot take a path with \", \\ or a line break: %s",
                       request->source);
    if (!sb_temporary_init(&workspace->folder, error))
        return false;
    workspace->wrapper = g_build_filename(workspace->folder.path, "unit.cu", NULL);
    workspace->ptx = g_build_filename(workspace->folder.path, "unit.ptx", NULL);
    workspace->rule = g_build_filename(workspace->folder.path, "unit.d", NULL);

    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "#include \"%s\"\n#line 1 \"" SB_TEMPLATE_FILE "\"\n", request->source);
    for (size_t i = 0; i < request->template_count; i++)
        g_string_append_printf(text, "__device__ const void *" PROBE "%zu = (const void *)(%s);\n", i,
                               request->templates[i]);
    return g_file_set_contents_full(workspace->wrapper, text->str, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

#define INCLUDE_VARIABLE "SAMEBITS_INCLUDE_%zu"

static GStrv make_environment(const SbRequest *request, const Workspace *workspace)
{
    GStrv environment = sb_toolkit_activate(request->tool.path);
    environment = g_environ_setenv(environment, "TMPDIR", workspace->folder.path, true);
    /* The preprocessor's search path is read from its messages. */
    environment = g_environ_setenv(environment, "LANGUAGE", "C", true);
    for (size_t i = 0; i < request->build->include_count; i++) {
        g_autofree char *name = g_strdup_printf(INCLUDE_VARIABLE, i),
                        *folder = sb_file_absolute(request->build->include[i]);
        environment = g_environ_setenv(environment, name, folder, true);
    }
    return environment;
}

/* nvcc gives the value of -I to a shell, and escapes it wrongly if it has quotes or backslashes. Such a folder goes to
 * the host compiler through an environment variable, which that shell expands once, so that its name stays text. */
static char *include_option(const SbBuild *build, size_t index)
{
    g_autofree char *folder = sb_file_absolute(build->include[index]);
    return strpbrk(folder, "\"'`\\$") ? g_strdup_printf("-Xcompiler=-I\"$" INCLUDE_VARIABLE "\"", index)
                                      : g_strdup_printf("-I\"%s\"", folder);
}

static GStrv make_command(const SbRequest *request, const Workspace *workspace)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    const char *fixed[] = {request->tool.path,
                           "-ptx",
                           "-lineinfo",
                           "-arch",
                           request->arch,
                           "-MD",
                           "-MF",
                           workspace->rule,
                           "-o",
                           workspace->ptx,
                           workspace->wrapper,
                           "--verbose",
                           "-Xcompiler=-Xpreprocessor,-v"};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        g_strv_builder_add(command, fixed[i]);
    for (size_t i = 0; i < request->build->option_count; i++)
        g_strv_builder_add(command, request->build->options[i]);
    for (size_t i = 0; i < request->build->include_count; i++) {
        g_autofree char *option = include_option(request->build, i);
        g_strv_builder_add(command, option);
    }
    return g_strv_builder_end(command);
}

/* A make rule, with one file on each line after the first. It also lists what #line only names. */
static void read_rule(const Workspace *workspace, const char *folder, SbDependencies *dependencies)
{
    g_autofree char *rule = NULL;
    dependencies->incomplete |= !g_file_get_contents(workspace->rule, &rule, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(rule ? rule : "", "\\\n", -1);
    for (size_t i = 1; lines[0] && lines[i]; i++) {
        g_autoptr(GString) path = g_string_new(g_strstrip(lines[i]));
        g_string_replace(path, "\\ ", " ", 0);
        g_autofree char *joined = g_build_filename(*path->str == '/' ? "/" : folder, path->str, NULL);
        if (g_file_test(joined, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(dependencies->files, sb_file_absolute(joined));
    }
}

static void add_option_files(const SbBuild *build, const char *folder, SbDependencies *dependencies)
{
    static const char *const variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"};
    sb_dependencies_add_option_files(dependencies, build->options, build->option_count, folder);
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        g_auto(GStrv) words = NULL;
        int count;
        if (g_getenv(variables[i]) && g_shell_parse_argv(g_getenv(variables[i]), &count, &words, NULL))
            sb_dependencies_add_option_files(dependencies, (const char *const *)words, count, folder);
    }
}

/* A probe's initialiser names the instance. The probe and the declaration that it needs then go, so that the module
 * holds only the user's own variables. */
static void replace_probes(const char *ptx, GString *result)
{
    g_autoptr(GRegex) probes = g_regex_new("^[^\\n]*\\b" PROBE "(\\d+) = ([\\w$]+);\\n|"
                                           "^(?:\\.\\w+ )*\\.entry [\\w$]+\\s*\\([^(){};]*\\)[^{};]*;\\n",
                                           G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *rest = g_regex_replace_literal(probes, ptx, -1, 0, "", 0, NULL);
    g_string_assign(result, rest);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(probes, ptx, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *instance = g_match_info_expand_references(match, SB_INSTANCE_MARK "\\1 \\2\n", NULL);
        if (g_match_info_get_match_count(match) > 1)
            g_string_append(result, instance);
    }
}

/* The compiler's summary names the file that it was given, which the user has never seen. */
static void hide_wrapper(const SbRequest *request, const Workspace *workspace, GString *log)
{
    g_autofree char *included = g_strdup_printf("In file included from %s:1:\n", workspace->wrapper);
    g_autofree char *included_further = g_strdup_printf(",\n                 from %s:1", workspace->wrapper);
    g_string_replace(log, included, "", 0);
    g_string_replace(log, included_further, "", 0);
    g_string_replace(log, workspace->wrapper, request->source, 0);
}

/* Returns nvcc once it has ended; NULL if it did not get to say what it thinks of the source. */
static SbChild *run_nvcc(const SbRequest *request, const Workspace *workspace, GError **error)
{
    enum { LONGEST_LOG = 1 << 20 };
    g_auto(GStrv) environment = make_environment(request, workspace);
    g_auto(GStrv) command = make_command(request, workspace);
    SbProgram program = {.argv = (const char *const *)command,
                         .environment = (const char *const *)environment,
                         .folder = request->build->folder,
                         .most_out = LONGEST_LOG,
                         .most_err = LONGEST_LOG};
    g_autoptr(SbChild) nvcc = sb_child_start(&program, error);
    if (!nvcc)
        return NULL;
    sb_child_wait(nvcc, INFINITY);
    sb_child_stop(nvcc);
    /* When a signal ends one of its stages, nvcc exits as a shell would. That is also how cicc takes a full disk. */
    enum { SIGNALLED = 128 };
    int ending = WIFSIGNALED(nvcc->status) ? WTERMSIG(nvcc->status) : WEXITSTATUS(nvcc->status) - SIGNALLED;
    if (ending <= 0 || ending > SIGSYS)
        return g_steal_pointer(&nvcc);
    sb_error_set(error, request->build->source.at,
                 "nvcc did not finish (%s); it may have run out of memory, or of room in %s", g_strsignal(ending),
                 g_get_tmp_dir());
    return NULL;
}

bool sb_nvcc_translate(const SbRequest *request, SbTranslation *result, GError **error)
{
    g_auto(Workspace) workspace = {0};
    g_autoptr(SbChild) nvcc = prepare(request, &workspace, error) ? run_nvcc(request, &workspace, error) : NULL;
    if (!nvcc)
        return false;
    g_string_printf(result->log, "%s%s", nvcc->out.text->str, nvcc->err.text->str);
    g_autofree char *folder = sb_file_absolute(request->build->folder);
    sb_nvcc_log_extract(result->log, folder, result->dependencies);
    hide_wrapper(request, &workspace, result->log);
    g_autofree char *ptx = NULL;
    if (nvcc->status != 0 || !g_file_get_contents(workspace.ptx, &ptx, NULL, NULL))
        return true;
    read_rule(&workspace, folder, result->dependencies);
    add_option_files(request->build, folder, result->dependencies);
    if (sb_request_uses_folder(request))
        g_ptr_array_add(result->dependencies->folders, g_strdup(folder));
    if (request->template_count)
        replace_probes(ptx, result->ptx);
    else
        g_string_assign(result->ptx, ptx);
    return true;
}
