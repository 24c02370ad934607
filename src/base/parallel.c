#include "base/parallel.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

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

/* Over all calls, since a task may make one too. A thread that only waits for its helpers lends its core. */
static atomic_long helpers_at_work;

static void *help(void *argument)
{
    Queue *queue = argument;
    for (size_t i = queue->next++; i < queue->count; i = queue->next++)
        queue->task(queue->context, i);
    helpers_at_work--;
    return NULL;
}

static bool start_helper(Queue *queue, size_t threads, pthread_t *helper)
{
    if (helpers_at_work + 1 >= (long)threads)
        return false;
    bool started = ++helpers_at_work < (long)threads && pthread_create(helper, NULL, help, queue) == 0;
    helpers_at_work -= !started;
    return started;
}

void sb_parallel_for(size_t count, void (*task)(void *context, size_t index), void *context)
{
    Queue queue = {task, context, count, 0};
    size_t threads = count > 1 ? sb_thread_count() : 1, started = 0;
    pthread_t helpers[MOST_THREADS];
    for (size_t i = queue.next++; i < count; i = queue.next++) {
        while (started + 1 < MIN(threads, count - i) && start_helper(&queue, threads, &helpers[started]))
            started++;
        task(context, i);
    }
    helpers_at_work -= started > 0;
    for (size_t i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
    helpers_at_work += started > 0;
}
