#include "worker/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "worker/asserts.h"
#include "worker/channel.h"

enum { MOST_PRINTED = 4096, MOST_DIAGNOSTICS = 1 << 16, POLL_MILLISECONDS = 100 };

/* The start of what the child wrote to one of its streams. */
typedef struct {
    int fd;
    size_t limit;
    uint64_t total;
    GString *text;
} Capture;

struct SbWorker {
    SbPool *pool;
    char **argv;
    const SbDevice *device;
    GPid pid; /* 0 while there is no child */
    int socket;
    Capture out, err;
};

static void drain(Capture *capture)
{
    char buffer[1 << 16];
    for (ssize_t size; (size = read(capture->fd, buffer, sizeof buffer)) > 0; capture->total += size)
        g_string_append_len(capture->text, buffer, (ssize_t)MIN((size_t)size, capture->limit - capture->text->len));
}

/* Returns the child's wait status. Its whole group goes, in case it runs under another program. */
static int end_child(SbWorker *worker)
{
    int status = 0;
    if (!worker->pid)
        return status;
    kill(-worker->pid, SIGKILL);
    while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    close(worker->socket);
    close(worker->out.fd);
    close(worker->err.fd);
    worker->pid = 0;
    return status;
}

static bool fail_for_death(SbWorker *worker, GError **error)
{
    drain(&worker->err);
    int status = end_child(worker);
    g_autofree char *how = WIFSIGNALED(status) ? g_strdup(g_strsignal(WTERMSIG(status)))
                                               : g_strdup_printf("exit status %d", WEXITSTATUS(status));
    return sb_fail(error, SB_NOWHERE, "the GPU worker ended unexpectedly (%s)%s%.500s", how,
                   worker->err.text->len ? ": " : "", worker->err.text->str);
}

/* Waits for a message other than progress, which lives in `pool`. */
static bool await(SbWorker *worker, SbPool *pool, const SbRunner *runner, SbMessage *message, GError **error)
{
    for (;;) {
        struct pollfd streams[] = {
            {worker->socket, POLLIN, 0}, {worker->out.fd, POLLIN, 0}, {worker->err.fd, POLLIN, 0}};
        poll(streams, G_N_ELEMENTS(streams), POLL_MILLISECONDS);
        if (sb_interrupted()) {
            end_child(worker);
            return sb_fail(error, SB_NOWHERE, "interrupted");
        }
        drain(&worker->out);
        drain(&worker->err);
        if (!streams[0].revents)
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

/* Its own group keeps the terminal's Ctrl-C from it: we decide when it ends. */
static void detach_child(G_GNUC_UNUSED void *context)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static bool start_child(SbWorker *worker, bool *absent, GError **error)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return sb_fail(error, SB_NOWHERE, "cannot start the GPU worker: %s", g_strerror(errno));
    bool started = g_spawn_async_with_pipes_and_fds(
        NULL, (const char *const *)worker->argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, detach_child, NULL, sockets[1], -1,
        -1, NULL, NULL, 0, &worker->pid, NULL, &worker->out.fd, &worker->err.fd, error);
    close(sockets[1]);
    if (!started) {
        close(sockets[0]);
        return false;
    }
    worker->socket = sockets[0];
    fcntl(worker->out.fd, F_SETFL, O_NONBLOCK);
    fcntl(worker->err.fd, F_SETFL, O_NONBLOCK);

    SbMessage hello;
    if (!await(worker, worker->pool, NULL, &hello, error))
        return false;
    *absent = hello.absent;
    if (hello.error) {
        end_child(worker);
        return sb_fail(error, SB_NOWHERE, "%s", hello.error);
    }
    worker->device = hello.device;
    return true;
}

SbWorker *sb_worker_start(const char *const *argv, bool *absent, GError **error)
{
    g_autoptr(SbWorker) worker = g_new(SbWorker, 1);
    *worker = (SbWorker){
        .pool = sb_pool_new(),
        .argv = g_strdupv((char **)argv),
        .out = {.limit = MOST_PRINTED, .text = g_string_new(NULL)},
        .err = {.limit = MOST_DIAGNOSTICS, .text = g_string_new(NULL)},
    };
    *absent = false;
    return start_child(worker, absent, error) ? g_steal_pointer(&worker) : NULL;
}

void sb_worker_stop(SbWorker *worker)
{
    end_child(worker);
    g_string_free(worker->out.text, true);
    g_string_free(worker->err.text, true);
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
    enum { PATIENCE_MILLISECONDS = 20000, NAP_MILLISECONDS = 10 };
    shutdown(worker->socket, SHUT_WR);
    siginfo_t state = {0};
    for (int waited = 0; waited < PATIENCE_MILLISECONDS && !state.si_pid && !sb_interrupted();
         waited += NAP_MILLISECONDS) {
        g_usleep(NAP_MILLISECONDS * 1000);
        drain(&worker->out);
        drain(&worker->err);
        waitid(P_PID, worker->pid, &state, WEXITED | WNOHANG | WNOWAIT);
    }
}

static bool request(SbWorker *worker, SbPool *pool, const SbRunner *runner, SbMessage *message, GError **error)
{
    bool absent, last = message->kind == SB_MESSAGE_OBSERVE_BARE;
    if (!worker->pid && !start_child(worker, &absent, error))
        return false;
    g_string_truncate(worker->out.text, 0);
    g_string_truncate(worker->err.text, 0);
    worker->out.total = 0;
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
    sb_asserts_describe(pool, worker->err.text->str, &preparation->faults);
    return true;
}

bool sb_worker_observe(SbWorker *worker, SbPool *pool, const SbRunner *runner, const SbJob *job, SbRecord *record,
                       GError **error)
{
    SbMessage message = {.kind = SB_MESSAGE_OBSERVE, .job = job};
    if (!request(worker, pool, runner, &message, error))
        return false;
    *record = *message.record;
    sb_asserts_describe(pool, worker->err.text->str, &record->findings);
    const Capture *out = &worker->out;
    if (out->total > out->limit)
        record->printed =
            sb_pool_printf(pool, "%s\n[%" G_GUINT64_FORMAT " more bytes]\n", out->text->str, out->total - out->limit);
    else if (out->total > 0)
        record->printed = sb_pool_strdup(pool, out->text->str);
    return true;
}

bool sb_worker_observe_bare(SbWorker *worker, SbPool *pool, const SbRunner *runner, const SbJob *job, SbRecord *record,
                            GError **error)
{
    SbMessage message = {.kind = SB_MESSAGE_OBSERVE_BARE, .job = job};
    if (!request(worker, pool, runner, &message, error))
        return false;
    *record = *message.record;
    return true;
}
