#include "program/injected/gate.h"

#include <math.h>
#include <pthread.h>
#include <time.h>

#include "program/injected/tracer.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;
static unsigned calls; /* that have entered, and are not waiting here */
static bool owned, bypassed;
static _Thread_local bool is_owner;

/* pthread_cond_clockwait needs no attribute, but is newer than the glibc 2.28 that the wheel runs on. */
__attribute__((constructor)) static void use_monotonic_clock(void)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&changed, &attributes);
    pthread_condattr_destroy(&attributes);
}

void sb_gate_lock(void)
{
    pthread_mutex_lock(&lock);
}

void sb_gate_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static bool is_free(void)
{
    return !owned;
}

static bool is_empty(void)
{
    return calls == 0;
}

static bool wait_until(bool (*holds)(void))
{
    if (holds())
        return true;
    double seconds, fraction = modf(sb_monotonic_seconds() + sb_settings.timeout, &seconds);
    struct timespec deadline = {(time_t)seconds, (long)(fraction * 1e9)};
    while (!holds())
        if (pthread_cond_timedwait(&changed, &lock, &deadline) != 0)
            return holds();
    return true;
}

void sb_gate_enter(void)
{
    bypassed |= !wait_until(is_free);
    calls++;
}

void sb_gate_leave(void)
{
    calls--;
    owned &= !is_owner;
    is_owner = false;
    pthread_cond_broadcast(&changed);
}

bool sb_gate_own(void)
{
    if (owned)
        return is_owner && !bypassed && calls == 1;
    owned = is_owner = true;
    bypassed = false;
    calls--;
    bool alone = wait_until(is_empty);
    calls++;
    return alone && !bypassed;
}

bool sb_gate_bypassed(void)
{
    return bypassed;
}
