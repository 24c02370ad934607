/* nvcc compiles a small file that includes the user's. That file instantiates templates, and keeps the user's path
 * away from the shell through which nvcc starts its stages. */
#include <math.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/child.h"
#include "base/temporary.h"
#include "compile/translate.h"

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

/* A conda environment's nvcc asks the gcc on PATH for its version, but then runs the environment's own. */
static GStrv activated_environment(const char *nvcc)
{
    g_autofree char *folder = g_path_get_dirname(nvcc), *mark = g_build_filename(folder, "..", "conda-meta", NULL);
    g_autofree char *path = g_strjoin(":", folder, g_getenv("PATH"), NULL);
    GStrv environment = g_get_environ();
    return g_file_test(mark, G_FILE_TEST_IS_DIR) ? g_environ_setenv(environment, "PATH", path, true) : environment;
}

/* Include folders travel in CPATH, because nvcc splits the value of -I at commas and hands it to a shell. */
static GStrv make_environment(const SbRequest *request, const Workspace *workspace, GError **error)
{
    const SbBuild *build = request->build;
    g_autoptr(GString) folders = g_string_new(g_getenv("CPATH"));
    for (size_t i = build->include_count; i-- > 0;) {
        g_autofree char *folder = g_canonicalize_filename(build->include[i], NULL);
        if (strchr(folder, ':')) {
            sb_error_set(error, build->source.at, "nvcc cannot take an include folder with a colon: %s", folder);
            return NULL;
        }
        g_string_prepend(g_string_prepend(folders, folders->len ? ":" : ""), folder);
    }
    GStrv environment =
        g_environ_setenv(activated_environment(request->tool.path), "TMPDIR", workspace->folder.path, true);
    return folders->len ? g_environ_setenv(environment, "CPATH", folders->str, true) : environment;
}

static GStrv make_command(const SbRequest *request, const Workspace *workspace)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    const char *fixed[] = {request->tool.path, "-ptx", "-lineinfo",    "-arch",           request->arch, "-MD", "-MF",
                           workspace->rule,    "-o",   workspace->ptx, workspace->wrapper};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        g_strv_builder_add(command, fixed[i]);
    for (size_t i = 0; i < request->build->option_count; i++)
        g_strv_builder_add(command, request->build->options[i]);
    return g_strv_builder_end(command);
}

/* A make rule, with one file on each line after the first. It also lists what #line only names. */
static void read_rule(const SbRequest *request, const Workspace *workspace, SbTranslation *result)
{
    g_autofree char *rule = NULL, *folder = g_canonicalize_filename(request->build->folder, NULL);
    result->untracked = !g_file_get_contents(workspace->rule, &rule, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(rule ? rule : "", "\\\n", -1);
    for (size_t i = 1; lines[0] && lines[i]; i++) {
        g_autoptr(GString) path = g_string_new(g_strstrip(lines[i]));
        g_string_replace(path, "\\ ", " ", 0);
        g_autofree char *file = g_canonicalize_filename(path->str, folder);
        if (g_file_test(file, G_FILE_TEST_EXISTS))
            g_ptr_array_add(result->files, g_steal_pointer(&file));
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
    g_auto(GStrv) environment = make_environment(request, workspace, error);
    if (!environment)
        return NULL;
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
    hide_wrapper(request, &workspace, result->log);
    g_autofree char *ptx = NULL;
    if (nvcc->status != 0 || !g_file_get_contents(workspace.ptx, &ptx, NULL, NULL))
        return true;
    read_rule(request, &workspace, result);
    if (request->template_count)
        replace_probes(ptx, result->ptx);
    else
        g_string_assign(result->ptx, ptx);
    return true;
}
