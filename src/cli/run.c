/* Each GPU has a lane: a thread with a session and a worker of its own. Lanes on one kind of GPU share the variants
 * between them. Each kind runs them all, so that the kinds can be compared. */
#include <pthread.h>

#include "base/interrupt.h"
#include "console.h"
#include "journal.h"
#include "result/merge/merge.h"
#include "session.h"

typedef struct {
    unsigned place; /* among the tasks */
    SbRecord record;
} Finished;

typedef struct {
    pthread_mutex_t lock; /* of all below; also held while a lane compiles, so that the next finds it cached */
    GHashTable *claimed;
    GArray *finished;
    size_t resumed;
    bool compiled;
    bool refused;             /* an output would replace an input */
    const char *first_device; /* the first lane's */
} Work;

typedef struct {
    Work *work;
    SbSession session;
    GArray *tasks; /* NULL until it is prepared */
    pthread_t thread;
    bool threaded;
} Lane;

static bool claim(Lane *lane, const SbJob *job)
{
    pthread_mutex_lock(&lane->work->lock);
    bool first = g_hash_table_add(lane->work->claimed,
                                  g_strjoin("\n", lane->session.machine.device.name, job->at.file, job->variant, NULL));
    pthread_mutex_unlock(&lane->work->lock);
    return first;
}

static void do_task(Lane *lane, const GArray *tasks, unsigned index)
{
    SbSession *session = &lane->session;
    const SbTask *task = &g_array_index(tasks, SbTask, index);
    g_autofree char *place = g_strdup_printf("%u/%u", index + 1, tasks->len);
    g_autoptr(GError) error = NULL;
    Finished finished = {.place = index};
    bool resumed = false;
    if (sb_session_examine(session, task, place, &finished.record, &resumed, &error)) {
        pthread_mutex_lock(&lane->work->lock);
        g_array_append_val(lane->work->finished, finished);
        lane->work->resumed += resumed;
        pthread_mutex_unlock(&lane->work->lock);
    }
    if (error && !sb_interrupted()) {
        g_prefix_error(&error, "%s/%s: ", task->job->experiment, task->job->variant);
        sb_session_problem(session, &error);
    }
}

static void prepare_lane(Lane *lane)
{
    Work *work = lane->work;
    pthread_mutex_lock(&work->lock);
    lane->tasks = work->refused ? NULL : sb_session_prepare(&lane->session, work->first_device);
    work->refused |= !lane->tasks;
    work->compiled |= !sb_interrupted();
    if (!work->first_device)
        work->first_device = sb_pool_strdup(lane->session.pool, lane->session.machine.device.name);
    pthread_mutex_unlock(&work->lock);
}

static void *run_lane(void *context)
{
    Lane *lane = context;
    if (!lane->tasks)
        prepare_lane(lane);
    g_autoptr(GArray) tasks = lane->tasks;
    for (unsigned i = 0; tasks && i < tasks->len && !sb_interrupted(); i++)
        if (claim(lane, g_array_index(tasks, SbTask, i).job))
            do_task(lane, tasks, i);
    sb_machine_clear(&lane->session.machine);
    return NULL;
}

static void run_lanes(const SbSession *model, Work *work)
{
    const SbRunOptions *options = &model->options;
    size_t count = options->ordinal_count ? options->ordinal_count : sb_machine_count(options->backend);
    g_autofree Lane *lanes = g_new0(Lane, count);
    for (size_t i = 0; i < count; i++) {
        lanes[i] = (Lane){.work = work, .session = *model};
        lanes[i].session.ordinal = options->ordinal_count ? options->ordinals[i] : (int)i;
    }
    prepare_lane(&lanes[0]);
    for (size_t i = 1; i < count; i++)
        lanes[i].threaded = pthread_create(&lanes[i].thread, NULL, run_lane, &lanes[i]) == 0;
    for (size_t i = 0; i < count; i++)
        if (lanes[i].threaded)
            pthread_join(lanes[i].thread, NULL);
        else
            run_lane(&lanes[i]);
}

static int by_place(const void *a, const void *b)
{
    return (int)((const Finished *)a)->place - (int)((const Finished *)b)->place;
}

static void collect(const SbSession *session, const Work *work)
{
    SbResult *result = session->result;
    g_array_sort(work->finished, by_place);
    bool several_kinds = false;
    for (unsigned i = 0; i < work->finished->len; i++) {
        const SbRecord *record = &g_array_index(work->finished, Finished, i).record;
        *SB_APPEND(session->pool, result->kernels, result->kernel_count) = *record;
        several_kinds |= strcmp(record->cells[0].device, result->kernels[0].cells[0].device) != 0;
    }
    if (!several_kinds)
        return;
    SbShard *shard = g_steal_pointer(&result->shard);
    *result = sb_merge(session->pool, (const SbResult *[]){result}, 1);
    result->shard = shard;
}

static void explain_ending(const SbSession *session, const Work *work)
{
    const SbResult *result = session->result;
    if (work->resumed > 0)
        sb_complain("resumed: %zu of the %u variants come from %s, where an unfinished run left them", work->resumed,
                    work->finished->len, session->journal);
    if (sb_interrupted()) {
        g_autoptr(GError) error = NULL;
        if (work->compiled)
            sb_error_set(&error, SB_NOWHERE, "interrupted after %u variant%s%s", work->finished->len,
                         work->finished->len == 1 ? "" : "s", session->journal ? "; the same command resumes" : "");
        else
            sb_error_set(&error, SB_NOWHERE, "interrupted while compiling");
        sb_session_problem(session, &error);
    } else if (result->shard && result->kernel_count + result->problem_count == 0) {
        sb_complain("no variant falls to shard %u/%u", result->shard->index, result->shard->count);
    }
}

SbExit sb_command_run(char **arguments)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbResult result = {0};
    SbSession session = {.pool = pool, .result = &result};
    if (!sb_run_options_parse(&session.options, pool, arguments))
        return SB_EXIT_INCOMPLETE;
    session.journal = sb_journal_folder(pool, &session.options.publishing);
    if (!sb_session_load(&session))
        return SB_EXIT_INCOMPLETE;
    if (session.journal && session.options.fresh)
        sb_journal_remove(session.journal);

    g_autoptr(GHashTable) claimed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) finished = g_array_new(false, false, sizeof(Finished));
    Work work = {.lock = PTHREAD_MUTEX_INITIALIZER, .claimed = claimed, .finished = finished};
    if (session.experiment_count > 0)
        run_lanes(&session, &work);
    sb_progress_clear();
    if (work.refused)
        return SB_EXIT_INCOMPLETE;
    collect(&session, &work);
    explain_ending(&session, &work);

    /* A run that a slip stopped before it began has not used the journal up. */
    bool ran_through = !sb_interrupted() && finished->len > 0, written;
    SbExit status = sb_publish(pool, &session.options.publishing, &result, &written);
    if (session.journal && ran_through && written)
        sb_journal_remove(session.journal);
    return status;
}
