#include "program/standin/process/signals.h"

#include <errno.h>
#include <pthread.h>
#include <stddef.h>

#include "program/standin/process/interpose.h"

SB_DECLARE_NEXT(sigaction)
SB_DECLARE_NEXT(signal)
SB_DECLARE_NEXT(__sysv_signal)
SB_DECLARE_NEXT(sigprocmask)
SB_DECLARE_NEXT(pthread_sigmask)

static SbSignalFilter *_Atomic own_filter;
static struct sigaction program_actions[NSIG];

static bool is_shared(int number)
{
    return own_filter && (number == SIGSEGV || number == SIGTRAP);
}

/* Linux ends a thread that faults with the signal blocked. */
static sigset_t without_shared(sigset_t set)
{
    sigdelset(&set, SIGSEGV);
    sigdelset(&set, SIGTRAP);
    return set;
}

static void deliver_to_program(int number, siginfo_t *info, ucontext_t *context)
{
    struct sigaction action = program_actions[number];
    bool was_sent = info->si_code <= 0;
    if (action.sa_handler == SIG_IGN && was_sent)
        return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        next_sigaction()(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        /* A fault comes again on return, and the core dump then shows its place. */
        if (was_sent || number != SIGSEGV)
            raise(number);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        program_actions[number].sa_handler = SIG_DFL;
    sigorset(&action.sa_mask, &action.sa_mask, &context->uc_sigmask);
    pthread_sigmask(SIG_SETMASK, &action.sa_mask, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, context);
    else
        action.sa_handler(number);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    bool was_ours = own_filter(number, info, context);
    errno = saved_errno;
    if (!was_ours)
        deliver_to_program(number, info, context);
}

/* An alternate stack may be small, so ours runs there only if the program's handler has to. */
static void install(int number, int program_flags)
{
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_NODEFER | (program_flags & (SA_ONSTACK | SA_RESTART))};
    sigfillset(&action.sa_mask);
    action.sa_mask = without_shared(action.sa_mask);
    next_sigaction()(number, &action, NULL);
}

void sb_signals_filter(SbSignalFilter *filter)
{
    static const int shared[] = {SIGSEGV, SIGTRAP};
    sigset_t set;
    sigemptyset(&set);
    own_filter = filter;
    for (size_t i = 0; i < sizeof shared / sizeof *shared; i++) {
        next_sigaction()(shared[i], NULL, &program_actions[shared[i]]);
        install(shared[i], program_actions[shared[i]].sa_flags);
        sigaddset(&set, shared[i]);
    }
    next_pthread_sigmask()(SIG_UNBLOCK, &set, NULL);
}

int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    if (!is_shared(number))
        return next_sigaction()(number, action, previous);
    struct sigaction replaced = program_actions[number];
    if (action) {
        program_actions[number] = *action;
        install(number, action->sa_flags);
    }
    if (previous)
        *previous = replaced;
    return 0;
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags)
{
    struct sigaction previous;
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, &previous);
    return previous.sa_handler;
}

sighandler_t signal(int number, sighandler_t handler)
{
    return is_shared(number) ? set_handler(number, handler, SA_RESTART) : next_signal()(number, handler);
}

/* What `signal` stands for in a program that is compiled as strict ISO C. */
sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return is_shared(number) ? set_handler(number, handler, (int)SA_RESETHAND) : next___sysv_signal()(number, handler);
}

static const sigset_t *permitted_mask(const sigset_t *set, sigset_t *room)
{
    if (!own_filter || !set)
        return set;
    *room = without_shared(*set);
    return room;
}

int sigprocmask(int how, const sigset_t *set, sigset_t *previous)
{
    sigset_t room;
    return next_sigprocmask()(how, how == SIG_UNBLOCK ? set : permitted_mask(set, &room), previous);
}

int pthread_sigmask(int how, const sigset_t *set, sigset_t *previous)
{
    sigset_t room;
    return next_pthread_sigmask()(how, how == SIG_UNBLOCK ? set : permitted_mask(set, &room), previous);
}
