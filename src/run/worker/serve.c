#include "run/worker/serve.h"

#include <stdio.h>
#include <unistd.h>

#include "gpu/backend/gpu.h"
#include "gpu/backend/watchdog.h"
#include "run/worker/channel.h"
#include "run/worker/worker.h"

static void send_progress(void *context, const char *phase, uint32_t cell, uint64_t runs)
{
    enum { PERIOD_MICROSECONDS = 100000 };
    int64_t *last = context, now = g_get_monotonic_time();
    if (now - *last < PERIOD_MICROSECONDS)
        return;
    *last = now;
    if (!sb_channel_send(STDIN_FILENO,
                         &(SbMessage){.kind = SB_MESSAGE_PROGRESS, .phase = phase, .cell = cell, .runs = runs}))
        _exit(1);
}

/* The process may be unable to end, so the command is told. */
static void report_hang(const char *message)
{
    sb_channel_send(STDIN_FILENO, &(SbMessage){.kind = SB_MESSAGE_DONE, .error = message, .lost = true});
    _exit(1);
}

static bool answer(SbGpu *gpu)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbMessage request;
    if (!sb_channel_receive(STDIN_FILENO, pool, &request))
        return false;

    sb_watchdog_allow(request.job->timeout);
    int64_t last_progress = 0;
    SbRunner runner = {&sb_backend_gpu, gpu, send_progress, &last_progress, NULL, 0};
    SbMessage reply = {.kind = SB_MESSAGE_DONE,
                       .preparation = SB_NEW(pool, SbPreparation, 1),
                       .variant = SB_NEW(pool, SbVariantResult, 1)};
    g_autoptr(GError) error = NULL;
    bool done;
    if (request.kind == SB_MESSAGE_SETUP)
        done = sb_observe_setup(pool, &runner, request.job, reply.preparation, &error);
    else if (request.kind == SB_MESSAGE_OBSERVE_BARE)
        done = sb_observe_bare(pool, &runner, request.job, reply.variant, &error);
    else
        done = sb_observe(pool, &runner, request.job, reply.variant, &error);
    reply.error = done ? NULL : error->message;
    reply.lost = !done || sb_gpu_lost(gpu);
    /* What the kernels printed must be in the pipe before the reply that it belongs to. */
    fflush(NULL);
    return sb_channel_send(STDIN_FILENO, &reply);
}

int sb_worker_serve(int ordinal)
{
    g_autoptr(GError) error = NULL;
    SbMessage hello = {.kind = SB_MESSAGE_HELLO};
    sb_watchdog_start(report_hang);
    if (ordinal == SB_WORKER_COUNT_ONLY) {
        hello.device_count = sb_gpu_count();
        return !sb_channel_send(STDIN_FILENO, &hello);
    }
    g_autoptr(SbGpu) gpu = sb_gpu_open(ordinal, &hello.absent, &error);
    hello.device = gpu ? sb_gpu_device(gpu) : NULL;
    hello.error = gpu ? NULL : error->message;
    if (!sb_channel_send(STDIN_FILENO, &hello) || !gpu)
        return 1;
    while (answer(gpu))
        continue;
    return 0;
}
