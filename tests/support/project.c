#include "support/project.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/prctl.h>

#include "result/store/store.h"

static const char KERNELS[] = "__global__ void scale(const float *x, float *y, int n)\n"
                              "{\n"
                              "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                              "    if (i < n) y[i] = x[i] * 3.0f;\n"
                              "}\n"
                              "__global__ void total(const float *x, float *y, int n)\n"
                              "{\n"
                              "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                              "    if (i < n) atomicAdd(y, x[i]);\n"
                              "}\n"
                              "__global__ void reverse(const float *x, float *y)\n"
                              "{\n"
                              "    __shared__ float tile[64];\n"
                              "    tile[threadIdx.x] = x[threadIdx.x];\n"
                              "    __syncthreads();\n"
                              "    y[threadIdx.x] = tile[63 - threadIdx.x];\n"
                              "}\n";

static const char EXPERIMENT[] = "source: sum.cu\n"
                                 "compiler: nvrtc\n"
                                 "params: {n: 512}\n"
                                 "runs: 8\n"
                                 "blocks: [64, 128]\n"
                                 "tolerance: {atol: 1e-3}\n"
                                 "buffers:\n"
                                 "  x: {type: f32, count: n, init: normal}\n"
                                 "  y: {type: f32, count: n, init: 0, output: true}\n"
                                 "variants:\n"
                                 "  scale: {launch: [{kernel: scale, threads: n, args: [x, y, n]}]}\n"
                                 "  atomic: {launch: [{kernel: total, threads: n, args: [x, y, n]}]}\n"
                                 "  reverse: {launch: [{kernel: reverse, grid: 1, block: 64, args: [x, y]}]}\n";

Project *project_new(void)
{
    Project *project = g_new(Project, 1);
    *project = (Project){scratch_new(), sb_pool_new(), g_get_current_dir()};
    scratch_write(project->scratch, "sum.cu", KERNELS, -1);
    scratch_write(project->scratch, "sum.yaml", EXPERIMENT, -1);
    g_assert_cmpint(g_chdir(scratch_path(project->scratch, ".")), ==, 0);
    return project;
}

void project_free(Project *project)
{
    g_assert_cmpint(g_chdir(project->before), ==, 0);
    scratch_free(project->scratch);
    sb_pool_free(project->pool);
    g_free(project->before);
    g_free(project);
}

char **project_argv(Project *project, const char *line)
{
    char **argv = NULL;
    g_assert_true(g_shell_parse_argv(line, NULL, &argv, NULL));
    for (char **word = argv; *word; word++)
        if (strcmp(*word, "samebits") == 0) {
            g_free(*word);
            *word = g_strdup(program_path());
        }
    return sb_pool_own(project->pool, argv, (GDestroyNotify)g_strfreev);
}

const Command *project_spawn(Project *project, const char *line)
{
    return sb_pool_own(project->pool, command_spawn(project_argv(project, line)), (GDestroyNotify)command_free);
}

static void end_with_the_test(G_GNUC_UNUSED void *context)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

GPid project_start(Project *project, const char *line)
{
    GPid pid;
    g_assert_true(g_spawn_async(NULL, project_argv(project, line), NULL,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL |
                                    G_SPAWN_STDERR_TO_DEV_NULL,
                                end_with_the_test, NULL, &pid, NULL));
    return pid;
}

const Command *samebits(Project *project, int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const Command *command = project_spawn(project, sb_pool_printf(project->pool, "samebits %s", line));
    assert_status(command, status);
    return command;
}

const char *project_text(Project *project, const char *path)
{
    char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return sb_pool_own(project->pool, text, g_free);
}

SbResult *project_result(Project *project, const char *path)
{
    g_autoptr(GError) error = NULL;
    SbResult *result = sb_result_read(project->pool, path, &error);
    g_assert_no_error(error);
    return result;
}

SbVariantResult *project_variant(Project *project, const char *path, const char *variant)
{
    SbResult *result = project_result(project, path);
    for (size_t i = 0; i < result->kernel_count; i++)
        if (strcmp(result->kernels[i].name, variant) == 0)
            return &result->kernels[i];
    g_error("%s has no variant %s", path, variant);
}

void project_edit(Project *project, const char *path, const char *from, const char *to)
{
    g_autoptr(GString) text = g_string_new(project_text(project, path));
    g_assert_cmpuint(g_string_replace(text, from, to, 0), >, 0);
    scratch_write(project->scratch, path, text->str, -1);
}

void project_relabel(Project *project, const char *path, const char *device, const char *like)
{
    SbResult *result = project_result(project, path);
    for (SbVariantResult *variant = result->kernels; variant < result->kernels + result->kernel_count; variant++) {
        variant->backend = "gpu";
        if (like)
            variant->provenance.build = project_variant(project, like, variant->name)->provenance.build;
        for (size_t i = 0; i < variant->cell_count; i++)
            variant->cells[i].device = device;
    }
    g_assert_true(sb_result_write(result, path, NULL));
}
