#include "gpu/backend/watchdog.h"

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>

enum { TICKS_PER_SECOND = 10, DEFAULT_SECONDS = 120 };

static _Atomic(const char *) current_call;
/* Time is counted in the watchdog's own sleeps, so that a job that was suspended is not taken for hung. */
static atomic_uint ticks_in_call;
static _Atomic double allowance;
static void (*hang_handler)(const char *message);

static void *watch(G_GNUC_UNUSED void *context)
{
    const char *setting = g_getenv(SB_WATCHDOG_VARIABLE), *call = NULL;
    double stated = setting ? g_ascii_strtod(setting, NULL) : 0, own = stated > 0 ? stated : DEFAULT_SECONDS;
    do {
        g_usleep(G_USEC_PER_SEC / TICKS_PER_SECOND);
        call = current_call;
    } while (!call || ++ticks_in_call <= (own + allowance) * TICKS_PER_SECOND);
    g_autofree char *message =
        g_strdup_printf("the NVIDIA driver did not return from %s within %g s; check the GPU with "
                        "nvidia-smi, or raise " SB_WATCHDOG_VARIABLE " if it is only slow",
                        call, own + allowance);
    hang_handler(message);
    return NULL;
}

void sb_watchdog_start(void (*on_hang)(const char *message))
{
    hang_handler = on_hang;
    pthread_t thread;
    if (pthread_create(&thread, NULL, watch, NULL) == 0)
        pthread_detach(thread);
}

void sb_watchdog_allow(double kernel_seconds)
{
    allowance = kernel_seconds;
}

void sb_watchdog_enter(const char *call)
{
    atomic_store_explicit(&ticks_in_call, 0, memory_order_relaxed);
    atomic_store_explicit(&current_call, call, memory_order_release);
}

int sb_watchdog_leave(int result)
{
    atomic_store_explicit(&current_call, NULL, memory_order_relaxed);
    return result;
}
