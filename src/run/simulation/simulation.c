#include "run/simulation/simulation.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "program/trace/program.h"

extern const char sb_standin_library[], sb_standin_library_end[];

static bool install_standin(SbPool *pool, const char *folder, const char *library, GError **error)
{
    static const char *const aliases[] = {"libcuda.so", "libcuda.so.1", "libcudart.so", "libcudart.so.12",
                                          "libcudart.so.13"};
    /* The loader splits its lists at these. */
    if (strpbrk(folder, " :;"))
        return sb_fail(error, SB_NOWHERE,
                       "a library in %s cannot be preloaded; set TMPDIR to a path without spaces and colons", folder);
    if (!sb_library_install(library, sb_standin_library, sb_standin_library_end, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (symlink(library, sb_pool_printf(pool, "%s/%s", folder, aliases[i])) != 0)
            return sb_fail(error, SB_NOWHERE, "cannot make a link in %s: %s", folder, g_strerror(errno));
    return true;
}

static char **add_to_list(char **environment, const char *name, const char *entry)
{
    const char *others = g_environ_getenv(environment, name);
    g_autofree char *list = g_strjoin(":", entry, others && *others ? others : NULL, NULL);
    return g_environ_setenv(environment, name, list, true);
}

static bool serve(void *server)
{
    return sb_server_serve(server);
}

const char *sb_standin_path(SbPool *pool, const char *folder)
{
    return sb_pool_printf(pool, "%s/libsamebits-standin.so", folder);
}

bool sb_simulate_program(SbPool *pool, const SbSimulationRequest *request, SbSimulation *outcome, GError **error)
{
    const char *folder = request->folder, *library = sb_standin_path(pool, folder);
    const char *socket = sb_pool_printf(pool, "%s/device", folder);
    int64_t deadline = request->timeout > 0 ? g_get_monotonic_time() + (int64_t)(request->timeout * G_USEC_PER_SEC) : 0;
    SbServerSettings settings = request->settings;
    settings.deadline = deadline ? (double)deadline / G_USEC_PER_SEC : INFINITY;
    *outcome = (SbSimulation){0};
    g_autoptr(SbServer) server = install_standin(pool, folder, library, error)
                                     ? sb_server_new(pool, socket, &settings, &outcome->result, error)
                                     : NULL;
    if (!server)
        return false;
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv(request->environment), SB_DEVICE_SOCKET_VARIABLE, socket, true);
    environment = add_to_list(add_to_list(environment, "LD_PRELOAD", library), "LD_LIBRARY_PATH", folder);
    SbCompany company = {serve, server, .deadline = deadline};
    if (!sb_program_await(pool, request->command, environment, &company, &outcome->failure, error))
        return false;
    outcome->status = company.status;
    outcome->is_late = deadline && g_get_monotonic_time() > deadline;
    sb_server_finish(server);
    return true;
}
