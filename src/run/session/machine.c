#include "run/session/machine.h"

#include <unistd.h>

#include "sim/sim.h"

char **sb_machine_worker_argv(int ordinal)
{
    char **argv = g_new0(char *, 4);
    /* The link, not where it points: the program may be replaced on disk during a long job. */
    argv[0] = g_strdup_printf("/proc/%d/exe", getpid());
    argv[1] = g_strdup("--gpu-worker");
    argv[2] = g_strdup_printf("%d", ordinal);
    return argv;
}

SbWorker *sb_machine_start_worker(int ordinal, bool *absent, GError **error)
{
    g_auto(GStrv) argv = sb_machine_worker_argv(ordinal);
    return sb_worker_start((const char *const *)argv, absent, error);
}

bool sb_machine_open(SbMachine *machine, const char *backend, int ordinal, SbListener listener, GError **error)
{
    *machine = (SbMachine){.device = sb_sim_device()};
    if (strcmp(backend, "sim") == 0)
        return true;

    bool absent;
    g_autoptr(GError) failure = NULL;
    listener.progress("starting the GPU");
    machine->worker = sb_machine_start_worker(ordinal, &absent, &failure);
    if (machine->worker)
        machine->device = *sb_worker_device(machine->worker);
    else if (absent && strcmp(backend, "auto") == 0)
        listener.message("no GPU (%s), so the kernels run on the simulator", failure->message);
    else
        return sb_fail(error, SB_NOWHERE, "cannot use a GPU: %s; `--backend sim` needs none", failure->message);
    return true;
}

size_t sb_machine_count(const char *backend)
{
    g_auto(GStrv) argv = sb_machine_worker_argv(SB_WORKER_COUNT_ONLY);
    int count = strcmp(backend, "sim") == 0 ? 0 : sb_worker_count_devices((const char *const *)argv);
    return count > 0 ? (size_t)count : 1;
}

void sb_machine_clear(SbMachine *machine)
{
    g_clear_pointer(&machine->worker, sb_worker_stop);
}

const char *sb_machine_time(SbPool *pool)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    return sb_pool_own(pool, g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ"), g_free);
}
