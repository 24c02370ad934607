#include "experiment/compile/toolkit.h"

#include <stdlib.h>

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

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *sb_toolkit_environment(void)
{
    /* nvcc's own; those that its nvcc.profile extends; and those of GCC and Clang. */
    g_autoptr(GRegex) relevant =
        g_regex_new("^(NVCC_\\w+|(SYSTEM_)?INCLUDES|(CUDAFE|PTXAS|OPENCC|NVVM)_FLAGS|CICC_PATH|NVVMIR_LIBRARY_DIR|"
                    "CPATH|(C|CPLUS)_INCLUDE_PATH|GCC_EXEC_PREFIX|COMPILER_PATH|SOURCE_DATE_EPOCH|"
                    "CCC_OVERRIDE_OPTIONS|CONDA_BUILD_SYSROOT)=",
                    G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) environment = g_get_environ();
    qsort(environment, g_strv_length(environment), sizeof *environment, by_text);
    GString *text = g_string_new(NULL);
    for (char **setting = environment; *setting; setting++)
        if (g_regex_match(relevant, *setting, 0, NULL))
            g_string_append_printf(text, "%s\n", *setting);
    return g_string_free(text, false);
}

/* A conda environment's nvcc asks the gcc on PATH for its version, but then runs the environment's own. */
GStrv sb_toolkit_activate(const char *nvcc)
{
    g_autofree char *folder = g_path_get_dirname(nvcc), *mark = g_build_filename(folder, "..", "conda-meta", NULL);
    g_autofree char *path = g_strjoin(":", folder, g_getenv("PATH"), NULL);
    GStrv environment = g_get_environ();
    return g_file_test(mark, G_FILE_TEST_IS_DIR) ? g_environ_setenv(environment, "PATH", path, true) : environment;
}
