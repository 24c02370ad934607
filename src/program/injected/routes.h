/* Hands each of the program's driver calls to its hooks, whichever of NVIDIA's libraries reports it. */
#pragma once

#include <stdatomic.h>

#include "program/injected/program/launch.h"

/* What is done with the program: a record, a replay, or the monitor's check. */
typedef struct {
    const SbHook *const *hooks; /* lists, and then NULL */
    /* On the entry and the exit of a launch. */
    void (*before)(const SbTracedLaunch *launch);
    void (*after)(const SbTracedLaunch *launch, CUresult result);
} SbTracerMode;

extern const SbTracerMode *sb_mode;
/* Calls are followed. It is false in a forked child. */
extern atomic_bool sb_is_following;

enum { SB_MOST_CALLBACK_IDS = 2048, SB_MOST_HOOKS = 6 };

typedef struct {
    const SbHook *hooks[SB_MOST_HOOKS + 1];
    bool per_thread, is_later_version, gated;
} SbRoute;

/* Reads the settings and loads the driver. False if calls cannot be followed; the log then says why, if there is one.
 */
bool sb_routes_prepare(void);
/* False if no hook wants the driver's function of that name. */
bool sb_route_find(const char *name, SbRoute *route);
/* `result` is NULL on entry. */
void sb_route_call(const SbRoute *route, const void *params, CUresult *result);
/* Calls `action` as if it were a hook: under the lock, and with its own driver calls unseen. It does nothing within a
 * hook, as when a program exits from a signal handler. */
void sb_run_as_hook(void (*action)(void *data), void *data);
