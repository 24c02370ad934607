/* The signals are blocked in every thread, and one thread waits for them. A handler would not do, since a library can
 * replace it. NVRTC does so while it compiles: its own calls exit(), which loses the reports, and deadlocks if the
 * signal came during malloc. */
#include "base/interrupt.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <time.h>

static atomic_bool interrupted;

static sigset_t interrupts(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    return set;
}

/* From here on they kill, if they come to the calling thread. */
static void restore_defaults(void)
{
    sigset_t set = interrupts();
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

static void *await_interrupts(void *unused)
{
    sigset_t set = interrupts(), seen;
    sigemptyset(&seen);
    int number = SIGTERM;
    time_t echo_end = 0;
    while (sigwait(&set, &number) == 0) {
        /* `timeout` sends SIGTERM to its child and then to the whole group, which is one request. */
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        if (!sigismember(&seen, number))
            echo_end = now.tv_sec + 1;
        else if (number != SIGTERM || now.tv_sec > echo_end)
            break;
        sigaddset(&seen, number);
        interrupted = true;
    }
    restore_defaults();
    raise(number);
    return unused;
}

void sb_interrupt_install(void)
{
    sigset_t set = interrupts();
    pthread_t thread;
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    /* The mask outlasts exec, and the programs that we start must get their signals. */
    pthread_atfork(NULL, NULL, restore_defaults);
    if (pthread_create(&thread, NULL, await_interrupts, NULL) == 0)
        pthread_detach(thread);
    else
        restore_defaults();
    /* Were it inherited as ignored, we could not learn how a child ended. */
    signal(SIGCHLD, SIG_DFL);
}

bool sb_interrupted(void)
{
    return interrupted;
}
