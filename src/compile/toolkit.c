#include "compile/toolkit.h"

#include <stdlib.h>

#include "compile/translate.h"

static void add_root(GStrvBuilder *roots, const char *folder)
{
    if (!folder || !*folder)
        return;
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    g_strv_builder_add(roots, absolute);
}

static void add_root_of(GStrvBuilder *roots, const char *nvcc)
{
    g_autofree char *real = nvcc ? realpath(nvcc, NULL) : NULL;
    g_autofree char *root = real ? g_build_filename(real, "..", "..", NULL) : NULL;
    add_root(roots, root);
}

GStrv sb_toolkit_roots(void)
{
    g_autoptr(GStrvBuilder) roots = g_strv_builder_new();
    g_autofree char *on_path = g_find_program_in_path("nvcc");
    add_root_of(roots, g_getenv("SAMEBITS_NVCC"));
    add_root(roots, g_getenv("CUDA_HOME"));
    add_root(roots, g_getenv("CUDA_PATH"));
    add_root_of(roots, on_path);
    add_root_of(roots, SB_BUILD_NVCC);
    add_root(roots, g_getenv("CONDA_PREFIX"));
    add_root(roots, "/usr/local/cuda");
    return g_strv_builder_end(roots);
}

static char *find_nvcc(void)
{
    const char *chosen = g_getenv("SAMEBITS_NVCC");
    if (chosen && *chosen)
        return g_find_program_in_path(chosen);
    g_auto(GStrv) roots = sb_toolkit_roots();
    for (char **root = roots; *root; root++) {
        g_autofree char *path = g_build_filename(*root, "bin", "nvcc", NULL);
        if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
            return g_steal_pointer(&path);
    }
    return g_find_program_in_path("nvcc");
}

SbTool sb_toolkit_nvcc(SbPool *pool)
{
    g_autofree char *path = find_nvcc(), *output = NULL;
    const char *chosen = g_getenv("SAMEBITS_NVCC");
    if (!path && chosen && *chosen)
        return (SbTool){.problem = sb_pool_printf(pool, "SAMEBITS_NVCC is %s, which is not a program", chosen)};
    if (!path)
        return (SbTool){.problem = "nvcc is not on PATH or in CUDA_HOME; install the CUDA Toolkit, or run "
                                   "`conda install -c conda-forge cuda-nvcc`"};

    g_autoptr(GError) error = NULL;
    if (!g_spawn_sync(NULL, (char *[]){path, "--version", NULL}, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output,
                      NULL, NULL, &error))
        return (SbTool){.problem = sb_pool_strdup(pool, error->message)};
    const char *version = strstr(output, ", V");
    if (!version)
        return (SbTool){.problem = sb_pool_printf(pool, "%s --version names no version; reinstall the toolkit", path)};
    version += strlen(", V");
    return (SbTool){.path = sb_pool_own(pool, g_canonicalize_filename(path, NULL), g_free),
                    .version = sb_pool_printf(pool, "%.*s", (int)strspn(version, "0123456789."), version)};
}
