#include "run/checking/checking.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/temporary.h"
#include "judge/judge.h"
#include "program/trace/program.h"
#include "run/session/annotate.h"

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

static bool has_stopped_kernel(const SbResult *result)
{
    for (size_t i = 0; i < result->kernel_count; i++)
        if (sb_findings_have(&result->kernels[i].findings, SB_KIND_FAULT))
            return true;
    return false;
}

static bool has_failed_variant(const SbResult *result)
{
    for (const SbVariantResult *variant = result->kernels; variant < result->kernels + result->kernel_count; variant++)
        if (!variant->passed && sb_findings_have(&variant->findings, SB_KIND_DEFECT))
            return true;
    return false;
}

static void judge(SbPool *pool, const SbCheckRequest *request, SbResult *result)
{
    SbTraceJob job = request->job;
    sb_describe_command(pool, request->command, &job);
    job.origin.seed = request->settings.seed;
    g_autoptr(GHashTable) uses = g_hash_table_new(g_str_hash, g_str_equal);
    for (SbVariantResult *variant = result->kernels; variant < result->kernels + result->kernel_count; variant++) {
        variant->experiment = job.program;
        variant->provenance = job.origin;
        variant->policy = sb_kernel_policy(pool, &job, variant->name);
        variant->kernel.short_name = sb_distinct_name(pool, uses, variant->kernel.short_name);
        sb_resolve_sites(pool, variant);
        sb_judge(pool, variant);
        sb_quote_lines(pool, variant);
    }
    for (size_t i = 0; i < result->unchecked_count; i++)
        result->unchecked[i].experiment = job.program;
}

/* A program that checks its own results or its calls fails because of what was found, which is then the whole story. */
static void note_ending(SbPool *pool, const SbCheckRequest *request, const char *failure, bool is_late,
                        SbResult *result)
{
    uint64_t launches = 0;
    for (size_t i = 0; i < result->kernel_count; i++)
        launches += result->kernels[i].kernel.launches;
    if (sb_interrupted())
        sb_result_problem(pool, result, "interrupted; the rest of the program was not checked");
    else if (is_late)
        sb_result_problem(pool, result, "%s was stopped after %g s, by --timeout", request->command[0],
                          request->timeout);
    else if (failure && (has_stopped_kernel(result) || has_failed_variant(result)))
        request->listener.message("%s, so what it would have done next was not checked", failure);
    else if (failure)
        sb_result_problem(pool, result, "%s", failure);
    if (launches == 0 && result->problem_count == 0)
        sb_result_problem(pool, result, "%s",
                          request->settings.kernels
                              ? "no kernel that --kernel chooses was launched"
                              : "no kernel was launched; a program that clears its environment, or "
                                "starts a container, loses the simulated device");
    for (size_t i = 0; i < result->problem_count; i++)
        request->listener.message("%s", result->problems[i]);
}

bool sb_check_program(SbPool *pool, const SbCheckRequest *request, SbResult *result, GError **error)
{
    g_auto(SbTemporary) folder = {0};
    if (!sb_check_command(request->command, error) || !sb_temporary_init(&folder, error))
        return false;
    const char *library = sb_pool_printf(pool, "%s/libsamebits-standin.so", folder.path);
    const char *socket = sb_pool_printf(pool, "%s/device", folder.path), *failure;
    int64_t deadline = request->timeout > 0 ? g_get_monotonic_time() + (int64_t)(request->timeout * G_USEC_PER_SEC) : 0;
    SbServerSettings settings = request->settings;
    settings.deadline = deadline ? (double)deadline / G_USEC_PER_SEC : INFINITY;
    settings.has_waivers = request->job.waiver_count > 0;
    *result = (SbResult){0};
    g_autoptr(SbServer) server = install_standin(pool, folder.path, library, error)
                                     ? sb_server_new(pool, socket, &settings, result, error)
                                     : NULL;
    if (!server)
        return false;
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), SB_DEVICE_SOCKET_VARIABLE, socket, true);
    environment = add_to_list(add_to_list(environment, "LD_PRELOAD", library), "LD_LIBRARY_PATH", folder.path);
    if (!sb_program_await(pool, request->command, environment, &(SbCompany){serve, server, deadline}, &failure, error))
        return false;
    bool is_late = deadline && g_get_monotonic_time() > deadline;
    sb_server_finish(server);
    judge(pool, request, result);
    note_ending(pool, request, failure, is_late, result);
    return true;
}
