#include "experiment/compile/toolkit.h"

#include <stdlib.h>

#include "toolkit/search.h"

static char *find_nvcc(void)
{
    const char *chosen = g_getenv("SAMEBITS_NVCC");
    return chosen && *chosen ? g_find_program_in_path(chosen) : sb_toolkit_program("nvcc");
}

static bool is_from_conda(const char *nvcc)
{
    g_autofree char *folder = g_path_get_dirname(nvcc), *mark = g_build_filename(folder, "..", "conda-meta", NULL);
    return g_file_test(mark, G_FILE_TEST_IS_DIR);
}

/* nvcc preprocesses with the host's C++ compiler, even for PTX. A conda environment brings its own. */
static bool has_host_compiler(const char *nvcc)
{
    g_autofree char *usual = g_find_program_in_path("g++"), *settings = sb_toolkit_environment();
    return usual || is_from_conda(nvcc) || sb_toolkit_names_host_compiler(settings);
}

bool sb_toolkit_names_host_compiler(const char *text)
{
    return g_regex_match_simple("NVCC_CCBIN=|-ccbin|-compiler-bindir", text, G_REGEX_RAW, 0);
}

SbTool sb_toolkit_nvcc(SbPool *pool)
{
    g_autofree char *path = find_nvcc(), *output = NULL;
    const char *chosen = g_getenv("SAMEBITS_NVCC");
    if (!path && chosen && *chosen)
        return (SbTool){.problem = sb_pool_printf(pool, "SAMEBITS_NVCC is %s, which is not a program", chosen)};
    if (!path)
        return (SbTool){.problem = "nvcc is not on PATH or in CUDA_HOME; install the CUDA Toolkit, or run "
                                   "`pip install 'cuda-toolkit[nvcc,cccl]==13.*'`"};

    g_autoptr(GError) error = NULL;
    if (!g_spawn_sync(NULL, (char *[]){path, "--version", NULL}, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output,
                      NULL, NULL, &error))
        return (SbTool){.problem = sb_pool_strdup(pool, error->message)};
    const char *version = strstr(output, ", V");
    if (!version)
        return (SbTool){.problem = sb_pool_printf(pool, "%s --version names no version; reinstall the toolkit", path)};
    version += strlen(", V");
    return (SbTool){.path = sb_pool_own(pool, g_canonicalize_filename(path, NULL), g_free),
                    .version = sb_pool_printf(pool, "%.*s", (int)strspn(version, "0123456789."), version),
                    .shortfall =
                        has_host_compiler(path) ? NULL : "it needs a host C++ compiler, and g++ is not on PATH"};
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
    g_autofree char *folder = g_path_get_dirname(nvcc), *path = g_strjoin(":", folder, g_getenv("PATH"), NULL);
    GStrv environment = g_get_environ();
    return is_from_conda(nvcc) ? g_environ_setenv(environment, "PATH", path, true) : environment;
}
