/* The driver's way in: subscribes to CUPTI's callbacks, and hands each call to its hooks. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "program/injected/gate.h"
#include "program/injected/log.h"
#include "program/injected/program/allocations.h"
#include "program/injected/program/graphs.h"
#include "program/injected/program/launch_hooks.h"
#include "program/injected/program/modules.h"
#include "program/injected/program/nvtx.h"
#include "program/injected/record/record.h"
#include "program/injected/replay/replay.h"
#include "program/injected/replay/tuning.h"
#include "program/injected/replay/workspaces.h"

enum { MOST_CALLBACK_IDS = 2048, MOST_HOOKS = 3 };

typedef struct {
    const SbHook *hooks[MOST_HOOKS + 1];
    bool per_thread, gated;
} Route;

static Route routes[MOST_CALLBACK_IDS];
static atomic_bool tracing;
static _Thread_local bool in_tracer;
static _Thread_local unsigned depth;

static struct {
    __typeof__(cuptiSubscribe) *subscribe;
    __typeof__(cuptiEnableCallback) *enable;
    __typeof__(cuptiGetCallbackName) *name_of;
    __typeof__(cuptiGetResultString) *describe;
    __typeof__(cuptiGetCallbackState) *state_of;
    CUpti_SubscriberHandle subscriber;
} cupti;

static void enter(const Route *route, const SbCall *call)
{
    if (route->gated)
        sb_gate_enter();
    for (const SbHook *const *hook = route->hooks; *hook; hook++)
        if ((*hook)->on_entry)
            (*hook)->on_entry(call);
}

static void leave(const Route *route, const SbCall *call)
{
    for (const SbHook *const *hook = route->hooks; *hook; hook++)
        if ((*hook)->on_exit && (call->result == CUDA_SUCCESS || (*hook)->kind == SB_HOOK_ANY_RESULT))
            (*hook)->on_exit(call);
    if (route->gated)
        sb_gate_leave();
}

static void on_call(const Route *route, const CUpti_CallbackData *data)
{
    bool entering = data->callbackSite == CUPTI_API_ENTER;
    if (in_tracer || (!entering && depth == 0))
        return;
    bool outermost = entering ? depth++ == 0 : --depth == 0;
    if (!outermost)
        return;
    SbCall call = {data->functionParams, route->per_thread, entering ? 0 : *(CUresult *)data->functionReturnValue};
    in_tracer = true;
    sb_gate_lock();
    (entering ? enter : leave)(route, &call);
    sb_gate_unlock();
    in_tracer = false;
}

static void CUPTIAPI on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    (void)unused;
    if (!tracing)
        return;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
        on_call(&routes[id], data);
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
        const CUpti_ResourceData *resource = data;
        const CUpti_ModuleResourceData *module = resource->resourceDescriptor;
        if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED)
            sb_modules_add(module->pCubin, module->cubinSize);
        else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
            sb_context_mark_destroyed(resource->context);
    }
}

/* The versions of a function that matter here take the same arguments, or add some at the end. */
static bool is_named(const SbHook *hook, const char *name)
{
    size_t length = strcspn(name, "_"), hook_length = strlen(hook->name);
    if (hook->name[hook_length - 1] == '*')
        return strncmp(name, hook->name, hook_length - 1) == 0;
    return length == hook_length && strncmp(name, hook->name, length) == 0;
}

static bool find_route(const char *name, Route *route)
{
    const SbHook *const of_record[] = {sb_record_hooks, sb_launch_hooks, sb_allocation_hooks, sb_graph_hooks, NULL};
    const SbHook *const of_replay[] = {sb_replay_hooks,
                                       sb_workspace_hooks,
                                       sb_tuning_hooks,
                                       sb_launch_hooks,
                                       sb_allocation_hooks,
                                       sb_graph_hooks,
                                       NULL};
    size_t count = 0;
    for (const SbHook *const *list = sb_settings.records ? of_record : of_replay; *list; list++) {
        const SbHook *hook = *list;
        while (hook->name && !is_named(hook, name))
            hook++;
        if (hook->name && count < MOST_HOOKS) {
            route->hooks[count++] = hook;
            route->gated |= hook->kind != SB_HOOK_ONLY_WAITS;
        }
    }
    route->per_thread = strstr(name, "_pt");
    return count > 0;
}

/* A copy that the program has loaded comes first, since two in one process do not work. */
static void *open_cupti(void)
{
    const char *const names[] = {"libcupti.so.13", "libcupti.so.12", sb_settings.cupti};
    void *library = NULL;
    for (int flags = RTLD_NOLOAD, pass = 0; pass < 2; pass++, flags = 0)
        for (size_t i = 0; i < SB_LENGTH(names) && !library; i++)
            library = *names[i] ? dlopen(names[i], RTLD_NOW | flags) : NULL;
    return library;
}

static bool subscribe(void)
{
    void *library = open_cupti();
    if (!library) {
        sb_log_problem("CUPTI was not found; put the folder of libcupti.so in LD_LIBRARY_PATH");
        return false;
    }
    cupti.subscribe = (__typeof__(cupti.subscribe))dlsym(library, "cuptiSubscribe");
    cupti.enable = (__typeof__(cupti.enable))dlsym(library, "cuptiEnableCallback");
    cupti.name_of = (__typeof__(cupti.name_of))dlsym(library, "cuptiGetCallbackName");
    cupti.describe = (__typeof__(cupti.describe))dlsym(library, "cuptiGetResultString");
    cupti.state_of = (__typeof__(cupti.state_of))dlsym(library, "cuptiGetCallbackState");

    CUptiResult result = cupti.subscribe(&cupti.subscriber, on_callback, NULL);
    for (CUpti_CallbackId id = 1; id < MOST_CALLBACK_IDS && result == CUPTI_SUCCESS; id++) {
        const char *name = NULL;
        if (cupti.name_of(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) == CUPTI_SUCCESS && name &&
            find_route(name, &routes[id]))
            result = cupti.enable(1, cupti.subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
    const CUpti_CallbackId resources[] = {CUPTI_CBID_RESOURCE_MODULE_LOADED,
                                          CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING};
    for (size_t i = 0; i < SB_LENGTH(resources) && result == CUPTI_SUCCESS; i++)
        result = cupti.enable(1, cupti.subscriber, CUPTI_CB_DOMAIN_RESOURCE, resources[i]);
    if (result == CUPTI_SUCCESS)
        return true;
    const char *words = "unknown error";
    cupti.describe(result, &words);
    sb_log_problem("CUPTI does not start: %s; it must be no newer than the driver, and no profiler may be using it",
                   words);
    return false;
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
    tracing = false;
    sb_nvtx_after_fork();
}

/* A profiler in the program may shut CUPTI down when it is done, and tells nobody. */
static bool is_still_subscribed(void)
{
    uint32_t enabled = 0;
    return cupti.state_of(&enabled, cupti.subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED) ==
               CUPTI_SUCCESS &&
           enabled;
}

static void finish(void)
{
    /* A program may exit from a signal handler, in the middle of a callback. */
    if (!tracing || in_tracer)
        return;
    bool subscribed = is_still_subscribed();
    in_tracer = true;
    sb_gate_lock();
    if (!subscribed)
        sb_log_problem("the program shut CUPTI down, so later launches were not seen; turn its profiler off");
    sb_log_close((!sb_settings.records || sb_record_finish()) && subscribed);
    sb_gate_unlock();
    in_tracer = false;
}

int InitializeInjection(void);

int InitializeInjection(void)
{
    if (tracing || !read_settings())
        return 1;
    const char *missing = sb_cuda_load();
    if (missing)
        sb_log_problem("the NVIDIA driver lacks %s; `trace` needs one for CUDA 12.5 or later", missing);
    else
        tracing = subscribe();
    pthread_atfork(NULL, NULL, stop_in_child);
    atexit(finish);
    return 1;
}
