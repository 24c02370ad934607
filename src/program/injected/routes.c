#include "program/injected/routes.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "program/injected/gate.h"
#include "program/injected/log.h"
#include "program/injected/program/nvtx.h"

const SbTracerMode *sb_mode;
atomic_bool sb_is_following;

static _Thread_local bool in_tracer;
static _Thread_local unsigned depth;

static void enter(const SbRoute *route, const SbCall *call)
{
    if (route->gated)
        sb_gate_enter();
    for (const SbHook *const *hook = route->hooks; *hook; hook++)
        if ((*hook)->on_entry)
            (*hook)->on_entry(call);
}

static void leave(const SbRoute *route, const SbCall *call)
{
    for (const SbHook *const *hook = route->hooks; *hook; hook++)
        if ((*hook)->on_exit && (call->result == CUDA_SUCCESS || (*hook)->kind == SB_HOOK_ANY_RESULT ||
                                 (*hook)->kind == SB_HOOK_WAITS_FOR_ANY_RESULT))
            (*hook)->on_exit(call);
    if (route->gated)
        sb_gate_leave();
}

void sb_run_as_hook(void (*action)(void *data), void *data)
{
    if (!sb_is_following || in_tracer)
        return;
    in_tracer = true;
    sb_gate_lock();
    action(data);
    sb_gate_unlock();
    in_tracer = false;
}

void sb_route_call(const SbRoute *route, const void *params, CUresult *result)
{
    if (!sb_is_following || in_tracer || (result && depth == 0))
        return;
    bool outermost = result ? --depth == 0 : depth++ == 0;
    if (!outermost)
        return;
    SbCall call = {params, route->per_thread, route->is_later_version, result ? *result : CUDA_SUCCESS, result};
    in_tracer = true;
    sb_gate_lock();
    (result ? leave : enter)(route, &call);
    sb_gate_unlock();
    in_tracer = false;
}

/* The versions of a function that matter here take the same arguments, or add some at the end. */
static bool is_named(const SbHook *hook, const char *name)
{
    size_t length = strcspn(name, "_"), hook_length = strlen(hook->name);
    if (hook->name[hook_length - 1] == '*')
        return strncmp(name, hook->name, hook_length - 1) == 0;
    return length == hook_length && strncmp(name, hook->name, length) == 0;
}

bool sb_route_find(const char *name, SbRoute *route)
{
    size_t count = 0;
    for (const SbHook *const *list = sb_mode->hooks; *list; list++) {
        const SbHook *hook = *list;
        while (hook->name && !is_named(hook, name))
            hook++;
        if (hook->name && count < SB_MOST_HOOKS) {
            route->hooks[count++] = hook;
            route->gated |= hook->kind < SB_HOOK_ONLY_WAITS;
        }
    }
    route->per_thread = strstr(name, "_pt");
    route->is_later_version = strstr(name, "_v");
    return count > 0;
}

static bool read_settings(void)
{
    const char *path = getenv(SB_TRACER_VARIABLE);
    int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    bool whole = read(file, &sb_settings, sizeof sb_settings) == sizeof sb_settings;
    close(file);
    return whole;
}

/* A forked child shares our mapping of the log, and cannot use CUDA anyway. */
static void stop_in_child(void)
{
    sb_is_following = false;
    sb_nvtx_after_fork();
}

bool sb_routes_prepare(void)
{
    if (sb_is_following || !read_settings())
        return false;
    pthread_atfork(NULL, NULL, stop_in_child);
    const char *missing = sb_cuda_load();
    if (missing)
        sb_log_problem("the NVIDIA driver lacks %s; following a program needs one for CUDA 12.5 or later", missing);
    return !missing;
}
