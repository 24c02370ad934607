#include "run/session/run.h"

#include <pthread.h>

#include "base/interrupt.h"
#include "result/merge/merge.h"
#include "run/session/examine.h"
#include "run/session/journal.h"
#include "run/session/prepare.h"

typedef struct {
    unsigned place; /* among the tasks */
    SbVariantResult variant;
} Finished;

typedef struct {
    pthread_mutex_t lock; /* of all below; also held while a device compiles, so that the next finds it cached */
    GHashTable *claimed;
    GArray *finished;
    size_t resumed;
    bool compiled;
    bool refused;             /* an output would replace an input */
    const char *first_device; /* the first device's */
} Work;

typedef struct {
    Work *work;
    SbSession session;
    GArray *tasks; /* NULL until it is prepared */
    pthread_t thread;
    bool threaded;
} DeviceThread;

static bool claim(DeviceThread *device, const SbJob *job)
{
    pthread_mutex_lock(&device->work->lock);
    bool first = g_hash_table_add(
        device->work->claimed, g_strjoin("\n", device->session.machine.device.name, job->at.file, job->variant, NULL));
    pthread_mutex_unlock(&device->work->lock);
    return first;
}

static void do_task(DeviceThread *device, const GArray *tasks, unsigned index)
{
    SbSession *session = &device->session;
    const SbTask *task = &g_array_index(tasks, SbTask, index);
    g_autofree char *place = g_strdup_printf("%u/%u", index + 1, tasks->len);
    g_autoptr(GError) error = NULL;
    Finished finished = {.place = index};
    bool resumed = false;
    if (sb_session_examine(session, task, place, &finished.variant, &resumed, &error)) {
        pthread_mutex_lock(&device->work->lock);
        g_array_append_val(device->work->finished, finished);
        device->work->resumed += resumed;
        pthread_mutex_unlock(&device->work->lock);
    }
    if (error && !sb_interrupted()) {
        g_prefix_error(&error, "%s/%s: ", task->job->experiment, task->job->variant);
        sb_session_problem(session, &error);
    }
}

static void prepare_device(DeviceThread *device)
{
    Work *work = device->work;
    pthread_mutex_lock(&work->lock);
    device->tasks = work->refused ? NULL : sb_session_prepare(&device->session, work->first_device);
    work->refused |= !device->tasks;
    work->compiled |= !sb_interrupted();
    if (!work->first_device)
        work->first_device = sb_pool_strdup(device->session.pool, device->session.machine.device.name);
    pthread_mutex_unlock(&work->lock);
}

static void *run_device(void *context)
{
    DeviceThread *device = context;
    if (!device->tasks)
        prepare_device(device);
    g_autoptr(GArray) tasks = device->tasks;
    for (unsigned i = 0; tasks && i < tasks->len && !sb_interrupted(); i++)
        if (claim(device, g_array_index(tasks, SbTask, i).job))
            do_task(device, tasks, i);
    sb_machine_clear(&device->session.machine);
    return NULL;
}

static void run_devices(const SbSession *common, Work *work)
{
    const SbSessionRequest *request = &common->request;
    size_t count = request->ordinal_count ? request->ordinal_count : sb_machine_count(request->backend);
    g_autofree DeviceThread *devices = g_new0(DeviceThread, count);
    for (size_t i = 0; i < count; i++) {
        devices[i] = (DeviceThread){.work = work, .session = *common};
        devices[i].session.ordinal = request->ordinal_count ? request->ordinals[i] : (int)i;
    }
    prepare_device(&devices[0]);
    for (size_t i = 1; i < count; i++)
        devices[i].threaded = pthread_create(&devices[i].thread, NULL, run_device, &devices[i]) == 0;
    for (size_t i = 0; i < count; i++)
        if (devices[i].threaded)
            pthread_join(devices[i].thread, NULL);
        else
            run_device(&devices[i]);
}

static int by_place(const void *a, const void *b)
{
    return (int)((const Finished *)a)->place - (int)((const Finished *)b)->place;
}

static void collect(const SbSession *session, const Work *work)
{
    SbResult *result = session->result;
    g_array_sort(work->finished, by_place);
    bool several_models = false;
    for (unsigned i = 0; i < work->finished->len; i++) {
        const SbVariantResult *variant = &g_array_index(work->finished, Finished, i).variant;
        *SB_APPEND(session->pool, result->kernels, result->kernel_count) = *variant;
        several_models |= strcmp(variant->cells[0].device, result->kernels[0].cells[0].device) != 0;
    }
    if (!several_models)
        return;
    SbShard *shard = g_steal_pointer(&result->shard);
    *result = sb_merge(session->pool, (const SbResult *[]){result}, 1);
    result->shard = shard;
}

static void explain_ending(const SbSession *session, const Work *work)
{
    const SbResult *result = session->result;
    if (work->resumed > 0)
        session->request.listener.message(
            "resumed: %zu of the %u variants come from %s, where an unfinished run left them", work->resumed,
            work->finished->len, session->request.journal);
    if (sb_interrupted()) {
        g_autoptr(GError) error = NULL;
        if (work->compiled)
            sb_error_set(&error, SB_NOWHERE, "interrupted after %u variant%s%s", work->finished->len,
                         work->finished->len == 1 ? "" : "s",
                         session->request.journal ? "; the same command resumes" : "");
        else
            sb_error_set(&error, SB_NOWHERE, "interrupted while compiling");
        sb_session_problem(session, &error);
    } else if (result->shard && result->kernel_count + result->problem_count == 0) {
        session->request.listener.message("no variant falls to shard %u/%u", result->shard->index,
                                          result->shard->count);
    }
}

SbRunEnd sb_run(SbPool *pool, const SbSessionRequest *request, SbResult *result)
{
    SbSession session = {.pool = pool, .request = *request, .result = result};
    if (!sb_session_load(&session))
        return SB_RUN_REFUSED;
    if (request->journal && request->fresh)
        sb_journal_remove(request->journal);

    g_autoptr(GHashTable) claimed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) finished = g_array_new(false, false, sizeof(Finished));
    Work work = {.lock = PTHREAD_MUTEX_INITIALIZER, .claimed = claimed, .finished = finished};
    if (session.experiment_count > 0)
        run_devices(&session, &work);
    if (work.refused)
        return SB_RUN_REFUSED;
    collect(&session, &work);
    explain_ending(&session, &work);
    /* A run that a mistake stopped before it began has not used the journal. */
    return !sb_interrupted() && finished->len > 0 ? SB_RUN_FINISHED : SB_RUN_RESUMABLE;
}
