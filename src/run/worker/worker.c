#include "run/worker/worker.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/child.h"
#include "base/interrupt.h"
#include "run/worker/asserts.h"
#include "run/worker/channel.h"

enum { MOST_PRINTED = 4096, MOST_DIAGNOSTICS = 1 << 16 };

struct SbWorker {
    SbPool *pool;
    char **argv;
    const SbDevice *device;
    int device_count;
    SbChild *child; /* the latest; once stopped, it is kept for what it wrote */
    int socket;     /* open while the child runs */
};

static bool has_child(const SbWorker *worker)
{
    return worker->child && worker->child->pid;
}

static void end_child(SbWorker *worker)
{
    if (!has_child(worker))
        return;
    sb_child_stop(worker->child);
    close(worker->socket);
}

static bool fail_for_death(SbWorker *worker, GError **error)
{
    end_child(worker);
    g_autofree char *how = sb_child_ending(worker->child);
    const GString *words = worker->child->err.text;
    return sb_fail(error, SB_NOWHERE, "the GPU worker ended unexpectedly (%s)%s%.500s", how, words->len ? ": " : "",
                   words->str);
}

/* Waits for a message other than progress, which lives in `pool`. */
static bool await(SbWorker *worker, SbPool *pool, const SbRunner *runner, SbMessage *message, GError **error)
{
    for (;;) {
        bool ready = sb_child_poll(worker->child, worker->socket);
        if (sb_interrupted()) {
            end_child(worker);
            return sb_fail(error, SB_NOWHERE, "interrupted");
        }
        if (!ready)
            continue;
        g_autoptr(SbPool) own = sb_pool_new();
        if (!sb_channel_receive(worker->socket, own, message))
            return fail_for_death(worker, error);
        if (message->kind != SB_MESSAGE_PROGRESS) {
            sb_pool_own(pool, g_steal_pointer(&own), (GDestroyNotify)sb_pool_free);
            return true;
        }
        if (runner && runner->progress)
            runner->progress(runner->context, message->phase, message->cell, message->runs);
    }
}

static bool start_child(SbWorker *worker, bool *absent, GError **error)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return sb_fail(error, SB_NOWHERE, "cannot start the GPU worker: %s", g_strerror(errno));
    g_clear_pointer(&worker->child, sb_child_free);
    worker->child = sb_child_start(&(SbProgram){.argv = (const char *const *)worker->argv,
                                                .input = sockets[1],
                                                .most_out = MOST_PRINTED,
                                                .most_err = MOST_DIAGNOSTICS},
                                   error);
    close(sockets[1]);
    if (!worker->child) {
        close(sockets[0]);
        return false;
    }
    worker->socket = sockets[0];

    SbMessage hello;
    if (!await(worker, worker->pool, NULL, &hello, error))
        return false;
    *absent = hello.absent;
    if (hello.error) {
        end_child(worker);
        return sb_fail(error, SB_NOWHERE, "%s", hello.error);
    }
    worker->device = hello.device;
    worker->device_count = hello.device_count;
    return true;
}

SbWorker *sb_worker_start(const char *const *argv, bool *absent, GError **error)
{
    g_autoptr(SbWorker) worker = g_new(SbWorker, 1);
    *worker = (SbWorker){.pool = sb_pool_new(), .argv = g_strdupv((char **)argv)};
    *absent = false;
    return start_child(worker, absent, error) ? g_steal_pointer(&worker) : NULL;
}

int sb_worker_count_devices(const char *const *argv)
{
    bool absent;
    g_autoptr(SbWorker) worker = sb_worker_start(argv, &absent, NULL);
    return worker ? worker->device_count : 0;
}

void sb_worker_stop(SbWorker *worker)
{
    end_child(worker);
    g_clear_pointer(&worker->child, sb_child_free);
    g_strfreev(worker->argv);
    sb_pool_free(worker->pool);
    g_free(worker);
}

const SbDevice *sb_worker_device(const SbWorker *worker)
{
    return worker->device;
}

/* A tool that runs the child writes its log when the child has ended by itself. */
static void let_child_end(SbWorker *worker)
{
    enum { EXIT_SECONDS = 20 };
    shutdown(worker->socket, SHUT_WR);
    sb_child_wait(worker->child, EXIT_SECONDS);
}

static bool request(SbWorker *worker, SbPool *pool, const SbRunner *runner, SbMessage *message, GError **error)
{
    bool absent, last = message->kind == SB_MESSAGE_OBSERVE_BARE;
    if (!has_child(worker) && !start_child(worker, &absent, error))
        return false;
    sb_child_forget_output(worker->child);
    if (!sb_channel_send(worker->socket, message))
        return fail_for_death(worker, error);
    if (!await(worker, pool, runner, message, error))
        return false;
    if (last)
        let_child_end(worker);
    if (message->lost || last)
        end_child(worker);
    return !message->error || sb_fail(error, SB_NOWHERE, "%s", message->error);
}

bool sb_worker_setup(SbWorker *worker, SbPool *pool, const SbRunner *runner, const SbJob *job,
                     SbPreparation *preparation, GError **error)
{
    SbMessage message = {.kind = SB_MESSAGE_SETUP, .job = job};
    if (!request(worker, pool, runner, &message, error))
        return false;
    *preparation = *message.preparation;
    sb_asserts_describe(pool, worker->child->err.text->str, &preparation->faults);
    return true;
}

bool sb_worker_observe(SbWorker *worker, SbPool *pool, const SbRunner *runner, const SbJob *job,
                       SbVariantResult *variant, GError **error)
{
    SbMessage message = {.kind = SB_MESSAGE_OBSERVE, .job = job};
    if (!request(worker, pool, runner, &message, error))
        return false;
    *variant = *message.variant;
    sb_asserts_describe(pool, worker->child->err.text->str, &variant->findings);
    const SbCapture *out = &worker->child->out;
    if (out->total > out->limit)
        variant->printed =
            sb_pool_printf(pool, "%s\n[%" G_GUINT64_FORMAT " more bytes]\n", out->text->str, out->total - out->limit);
    else if (out->total > 0)
        variant->printed = sb_pool_strdup(pool, out->text->str);
    return true;
}

bool sb_worker_observe_bare(SbWorker *worker, SbPool *pool, const SbRunner *runner, const SbJob *job,
                            SbVariantResult *variant, GError **error)
{
    SbMessage message = {.kind = SB_MESSAGE_OBSERVE_BARE, .job = job};
    if (!request(worker, pool, runner, &message, error))
        return false;
    *variant = *message.variant;
    return true;
}
