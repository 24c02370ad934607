#include "base/child.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/reaper.h"

static void close_capture(SbCapture *capture)
{
    if (capture->fd >= 0)
        close(capture->fd);
    capture->fd = -1;
}

static void drain(SbCapture *capture)
{
    char buffer[1 << 16];
    ssize_t size = 0;
    while (capture->fd >= 0 && (size = read(capture->fd, buffer, sizeof buffer)) > 0) {
        g_string_append_len(capture->text, buffer, (ssize_t)MIN((size_t)size, capture->limit - capture->text->len));
        capture->total += size;
    }
    if (size == 0)
        close_capture(capture);
}

static void detach(G_GNUC_UNUSED void *context)
{
    setpgid(0, 0);
    /* For the moment until the reaper knows of it, and in case the reaper is killed too. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

SbChild *sb_child_start(const SbProgram *program, GError **error)
{
    g_autoptr(SbChild) child = g_new(SbChild, 1);
    *child = (SbChild){
        .out = {.text = g_string_new(NULL), .limit = program->most_out, .fd = -1},
        .err = {.text = g_string_new(NULL), .limit = program->most_err, .fd = -1},
    };
    if (!g_spawn_async_with_pipes_and_fds(
            program->folder, program->argv, program->environment, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH,
            detach, NULL, program->input ? program->input : -1, -1, -1, NULL, NULL, 0, &child->pid, NULL,
            program->most_out ? &child->out.fd : NULL, program->most_err ? &child->err.fd : NULL, error))
        return NULL;
    sb_reaper_watch_group(child->pid);
    fcntl(child->out.fd, F_SETFL, O_NONBLOCK);
    fcntl(child->err.fd, F_SETFL, O_NONBLOCK);
    return g_steal_pointer(&child);
}

void sb_child_free(SbChild *child)
{
    sb_child_stop(child);
    g_string_free(child->out.text, true);
    g_string_free(child->err.text, true);
    g_free(child);
}

bool sb_child_poll(SbChild *child, int fd)
{
    /* A child that has closed its streams is about to end, and nothing else would wake us for that. */
    enum { USUAL_MILLISECONDS = 100, ENDING_MILLISECONDS = 2 };
    struct pollfd streams[] = {{fd, POLLIN, 0}, {child->out.fd, POLLIN, 0}, {child->err.fd, POLLIN, 0}};
    bool ending = child->out.fd < 0 && child->err.fd < 0;
    poll(streams, G_N_ELEMENTS(streams), ending ? ENDING_MILLISECONDS : USUAL_MILLISECONDS);
    drain(&child->out);
    drain(&child->err);
    return streams[0].revents;
}

/* It is left unreaped, so that the number of its group cannot pass to another before sb_child_stop. */
static bool has_ended(const SbChild *child)
{
    siginfo_t state = {0};
    return waitid(P_PID, child->pid, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid;
}

bool sb_child_wait(SbChild *child, double seconds)
{
    for (int64_t start = g_get_monotonic_time(); !has_ended(child); sb_child_poll(child, -1))
        if (sb_interrupted() || (double)(g_get_monotonic_time() - start) > seconds * G_USEC_PER_SEC)
            return false;
    return true;
}

void sb_child_stop(SbChild *child)
{
    if (!child->pid)
        return;
    kill(-child->pid, SIGKILL);
    sb_reaper_forget_group(child->pid);
    /* A process that is stuck inside a driver does not die, and must not take us with it. */
    enum { NAP_MICROSECONDS = 1000, MOST_NAPS = 10000 };
    child->status = W_EXITCODE(0, SIGKILL);
    for (int naps = 0; naps < MOST_NAPS && waitpid(child->pid, &child->status, WNOHANG) == 0; naps++)
        g_usleep(NAP_MICROSECONDS);
    child->pid = 0;
    SbCapture *captures[] = {&child->out, &child->err};
    for (size_t i = 0; i < G_N_ELEMENTS(captures); i++) {
        drain(captures[i]);
        close_capture(captures[i]);
    }
}

void sb_child_forget_output(SbChild *child)
{
    g_string_truncate(child->out.text, 0);
    g_string_truncate(child->err.text, 0);
    child->out.total = child->err.total = 0;
}

char *sb_child_ending(const SbChild *child)
{
    return WIFSIGNALED(child->status) ? g_strdup(g_strsignal(WTERMSIG(child->status)))
                                      : g_strdup_printf("exit status %d", WEXITSTATUS(child->status));
}
