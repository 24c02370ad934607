#include "base/reaper.h"

#include <errno.h>
#include <ftw.h>
#include <glib.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    enum { WATCH_GROUP, FORGET_GROUP, WATCH_FOLDER } kind;
    pid_t group;
    char folder[PATH_MAX];
} Order;

/* Written once, by sb_reaper_start. */
static struct {
    pid_t pid, parent;
    int socket;
} reaper;

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
                        G_GNUC_UNUSED struct FTW *position)
{
    remove(path);
    return 0;
}

void sb_folder_remove(const char *folder)
{
    /* A process that was killed a moment ago may still add the file that it was making. */
    enum { ATTEMPTS = 3, OPEN_FOLDERS = 16 };
    for (int i = 0; i < ATTEMPTS && access(folder, F_OK) == 0; i++)
        nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

/* The socket closes when the parent ends, however it does. */
static void serve(int socket)
{
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    for (Order order; recv(socket, &order, sizeof order, 0) == sizeof order;) {
        if (order.kind == WATCH_FOLDER)
            g_ptr_array_add(folders, g_strdup(order.folder));
        else if (order.kind == WATCH_GROUP)
            g_array_append_val(groups, order.group);
        for (unsigned i = 0; order.kind == FORGET_GROUP && i < groups->len; i++)
            if (g_array_index(groups, pid_t, i) == order.group)
                g_array_remove_index_fast(groups, i);
    }
    for (unsigned i = 0; i < groups->len; i++)
        kill(-g_array_index(groups, pid_t, i), SIGKILL);
    for (unsigned i = 0; i < folders->len; i++)
        sb_folder_remove(folders->pdata[i]);
}

static void stop(void)
{
    if (getpid() != reaper.parent)
        return;
    shutdown(reaper.socket, SHUT_WR);
    waitpid(reaper.pid, NULL, 0);
}

void sb_reaper_start(void)
{
    int sockets[2];
    if (reaper.pid > 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return;
    reaper.parent = getpid();
    reaper.socket = sockets[0];
    reaper.pid = fork();
    if (reaper.pid == 0) {
        /* What ends the parent, from a terminal or a batch system, must not end this as well. */
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_BLOCK, &all, NULL);
        setpgid(0, 0);
        close(sockets[0]);
        serve(sockets[1]);
        _exit(0);
    }
    close(sockets[1]);
    if (reaper.pid > 0)
        atexit(stop);
}

static void tell(const Order *order)
{
    while (reaper.pid > 0 && send(reaper.socket, order, sizeof *order, MSG_NOSIGNAL) < 0 && errno == EINTR)
        continue;
}

void sb_reaper_watch_group(pid_t group)
{
    tell(&(Order){.kind = WATCH_GROUP, .group = group});
}

void sb_reaper_forget_group(pid_t group)
{
    tell(&(Order){.kind = FORGET_GROUP, .group = group});
}

void sb_reaper_watch_folder(const char *folder)
{
    Order order = {.kind = WATCH_FOLDER};
    if (g_strlcpy(order.folder, folder, sizeof order.folder) < sizeof order.folder)
        tell(&order);
}
