#include "program/trace/program.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/interrupt.h"
#include "base/replace.h"

extern const char sb_tracer_library[], sb_tracer_library_end[];

const char *sb_cupti_find(SbPool *pool)
{
    const char *const roots[] = {g_getenv("CUDA_HOME"), g_getenv("CUDA_PATH"), g_getenv("CONDA_PREFIX"),
                                 "/usr/local/cuda"};
    const char *const folders[] = {"lib64", "lib", "extras/CUPTI/lib64"};
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++)
        for (size_t j = 0; roots[i] && j < G_N_ELEMENTS(folders); j++) {
            const char *path = sb_pool_printf(pool, "%s/%s/libcupti.so", roots[i], folders[j]);
            if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
                return path;
        }
    return g_file_test(SB_BUILD_CUPTI, G_FILE_TEST_IS_REGULAR) ? SB_BUILD_CUPTI : NULL;
}

/* The driver passes over a library that does not load, and says nothing. */
static bool install_tracer(const char *path, GError **error)
{
    if (!sb_file_replace(path, sb_tracer_library, sb_tracer_library_end - sb_tracer_library, error))
        return false;
    void *library = dlopen(path, RTLD_LAZY);
    if (!library)
        return sb_fail(error, SB_NOWHERE, "the tracer does not load: %s; set TMPDIR to a folder that allows programs",
                       dlerror());
    dlclose(library);
    return true;
}

static void prepare_child(G_GNUC_UNUSED void *data)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    signal(SIGXFSZ, SIG_DFL);
}

static int await(GPid pid)
{
    /* Ctrl-C has reached the program too, and it may be saving its work. A signal to us alone has not. */
    enum { NAP = 10000, NAPS_OF_GRACE = 200 };
    int status = 0, naps_since_interrupt = 0;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        if (sb_interrupted() && naps_since_interrupt++ == NAPS_OF_GRACE)
            kill(pid, SIGTERM);
        g_usleep(NAP);
    }
    return status;
}

bool sb_program_run(SbPool *pool, char **command, const char *folder, const SbTracerSettings *settings,
                    const char **failure, GError **error)
{
    const char *library = sb_pool_printf(pool, "%s/libsamebits-tracer.so", folder);
    const char *settings_path = sb_pool_printf(pool, "%s/settings", folder);
    if (!install_tracer(library, error) || !sb_file_replace(settings_path, settings, sizeof *settings, error))
        return false;
    g_auto(GStrv) environment = g_get_environ();
    environment = g_environ_setenv(environment, "CUDA_INJECTION64_PATH", library, true);
    environment = g_environ_setenv(environment, "NVTX_INJECTION64_PATH", library, false);
    environment = g_environ_setenv(environment, SB_TRACER_VARIABLE, settings_path, true);

    GPid pid;
    GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    if (!g_spawn_async(NULL, command, environment, flags, prepare_child, NULL, &pid, error))
        return false;
    int status = await(pid);
    if (WIFSIGNALED(status))
        *failure = sb_pool_printf(pool, "%s was ended by a signal (%s)", command[0], g_strsignal(WTERMSIG(status)));
    else
        *failure =
            status ? sb_pool_printf(pool, "%s failed with exit status %d", command[0], WEXITSTATUS(status)) : NULL;
    return true;
}
