#include "base/parallel.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { MOST_THREADS = 1024 };

typedef struct {
    void (*task)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
} Queue;

size_t sb_thread_count(void)
{
    const char *setting = g_getenv("SAMEBITS_THREADS");
    guint64 count;
    if (setting && g_ascii_string_to_unsigned(setting, 10, 1, MOST_THREADS, &count, NULL))
        return count;
    /* The affinity mask, not the core count: a cluster job owns only part of its node. */
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

static void *drain(void *argument)
{
    Queue *queue = argument;
    for (size_t i = queue->next++; i < queue->count; i = queue->next++)
        queue->task(queue->context, i);
    return NULL;
}

void sb_parallel_for(size_t count, void (*task)(void *context, size_t index), void *context)
{
    Queue queue = {task, context, count, 0};
    size_t wanted = MIN(count, sb_thread_count()), started = 0;
    pthread_t helpers[MOST_THREADS];
    while (started + 1 < wanted && pthread_create(&helpers[started], NULL, drain, &queue) == 0)
        started++;
    drain(&queue);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}
