/* Chooses where jobs run. */
#pragma once

#include "run/session/listener.h"
#include "run/worker/worker.h"

typedef struct {
    SbDevice device;
    SbWorker *worker; /* NULL for the simulator */
} SbMachine;

/* `backend` is "auto", "gpu" or "sim". */
bool sb_machine_open(SbMachine *machine, const char *backend, int ordinal, SbListener listener, GError **error);
void sb_machine_clear(SbMachine *machine);

/* How many GPUs `backend` can use; 1 if none, so that sb_machine_open gets to say why. */
size_t sb_machine_count(const char *backend);

/* For g_strfreev. */
char **sb_machine_worker_argv(int ordinal);
SbWorker *sb_machine_start_worker(int ordinal, bool *absent, GError **error);

/* Now, in UTC, as a result's provenance holds it. */
const char *sb_machine_time(SbPool *pool);
