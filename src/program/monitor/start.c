/* The monitor: the library that `check` puts into a program on a real GPU. The driver loads it as it does the tracer,
 * whose rules it keeps, with two exceptions. It is preloaded too, and so wraps some functions of libc and of PyTorch.
 * And it shares SIGSEGV and SIGTRAP with the program, to see the host's accesses to pinned memory. */
#include <stdlib.h>

#include "program/injected/program/allocations.h"
#include "program/injected/program/graphs.h"
#include "program/injected/program/launch_hooks.h"
#include "program/injected/program/marking.h"
#include "program/injected/replay/tuning.h"
#include "program/injected/replay/workspaces.h"
#include "program/injected/routes.h"
#include "program/monitor/calls/copies.h"
#include "program/monitor/calls/graphs.h"
#include "program/monitor/calls/launches.h"
#include "program/monitor/calls/memory.h"
#include "program/monitor/calls/streams.h"
#include "program/monitor/code/descriptors.h"
#include "program/monitor/code/modules.h"
#include "program/monitor/sampling.h"
#include "program/monitor/sanitizer.h"

/* A hook of the monitor's comes after the tracer's of the same call, and so sees what that has recorded. */
static const SbTracerMode MONITOR = {(const SbHook *const[]){sb_workspace_hooks, sb_launch_hooks, sb_allocation_hooks,
                                                             sb_graph_hooks, sb_tuning_hooks, sb_stream_hooks,
                                                             sb_copy_hooks, sb_memory_hooks, sb_graph_launch_hooks,
                                                             sb_image_hooks, sb_descriptor_hooks, NULL},
                                     sb_monitor_before, sb_monitor_after};

/* The API tells a function's name only when it is called. */
static const SbRoute *route_of(uint32_t id, const char *name)
{
    static SbRoute routes[SB_MOST_CALLBACK_IDS];
    static atomic_bool is_known[SB_MOST_CALLBACK_IDS];
    if (id >= SB_MOST_CALLBACK_IDS)
        return NULL;
    if (!is_known[id]) {
        SbRoute route = {0};
        sb_route_find(name, &route);
        routes[id] = route;
        is_known[id] = true;
    }
    return routes[id].hooks[0] ? &routes[id] : NULL;
}

static void on_callback(void *unused, SbSanitizerDomain domain, uint32_t id, const void *event)
{
    (void)unused;
    const SbSanitizerCall *call = event;
    const SbSanitizerResource *resource = event;
    if (!sb_is_following)
        return;
    if (domain == SB_DOMAIN_DRIVER_API) {
        const SbRoute *route = route_of(id, call->name);
        if (route)
            sb_route_call(route, call->params, call->is_exit ? call->result : NULL);
    } else if (id == SB_MODULE_LOADED) {
        sb_module_loaded(resource);
    } else if (id == SB_MODULE_UNLOADING) {
        sb_module_unloading(resource->module);
    } else if (id == SB_CONTEXT_ENDING) {
        sb_context_mark_destroyed(resource->context);
    }
}

static void close_log(void *unused)
{
    (void)unused;
    sb_sampling_tell_counts();
    sb_log_close(true);
}

static void finish(void)
{
    sb_run_as_hook(close_log, NULL);
}

static void end_test(void *unused)
{
    (void)unused;
    sb_sampling_restart();
}

int InitializeInjection(void);
/* As the stand-in's. */
const char *samebits_verdict(const char *question);

int InitializeInjection(void)
{
    if (!sb_routes_prepare())
        return 1;
    sb_mode = &MONITOR;
    sb_is_following = sb_standin_facts() && sb_sanitizer_subscribe(on_callback);
    atexit(finish);
    return 1;
}

const char *samebits_verdict(const char *question)
{
    static char *answer;
    sb_run_as_hook(end_test, NULL);
    free(answer);
    answer = sb_standin_ask_verdict(question);
    if (answer)
        sb_marking_restart();
    return answer;
}
