#include "program/standin/driver/host_signals.h"

#include <pthread.h>
#include <semaphore.h>

#include "program/standin/process/connection.h"
#include "program/standin/process/interpose.h"

static _Thread_local SbHandle silent_call;

void sb_cu_attribute_signals_to(SbHandle call)
{
    silent_call = call;
}

static void report_signal(void)
{
    SbHandle call = silent_call;
    if (!call || sb_standin_is_asking())
        return;
    silent_call = 0;
    sb_standin_ask(&(SbExchange){.request = {.ask = SB_ASK_HOST_CALL_SIGNALS, .id = call}});
}

SB_DECLARE_NEXT(pthread_create)
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *), void *argument)
{
    report_signal();
    return next_pthread_create()(thread, attributes, function, argument);
}

SB_DECLARE_NEXT(sem_post)
int sem_post(sem_t *semaphore)
{
    report_signal();
    return next_sem_post()(semaphore);
}

/* Before glibc 2.36, dlsym gives the versions for an earlier layout of condition variables. */
#if defined(__x86_64__)
#define CONDITION_VERSION "GLIBC_2.3.2"
#else
#define CONDITION_VERSION "GLIBC_2.17"
#endif

#define INTERPOSE_CONDITION(name)                               \
    int name(pthread_cond_t *condition)                         \
    {                                                           \
        static int (*_Atomic next)(pthread_cond_t *);           \
        if (!next)                                              \
            next = dlvsym(RTLD_NEXT, #name, CONDITION_VERSION); \
        report_signal();                                        \
        return next(condition);                                 \
    }
INTERPOSE_CONDITION(pthread_cond_signal)
INTERPOSE_CONDITION(pthread_cond_broadcast)
