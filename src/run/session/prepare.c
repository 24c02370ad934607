#include "run/session/prepare.h"

#include "base/interrupt.h"
#include "experiment/compile/compile.h"
#include "experiment/plan/plan.h"
#include "run/session/save.h"

static void plan_variants(SbSession *session, const SbExperiment *experiment, GArray *tasks)
{
    SbOverrides overrides = session->request.overrides;
    for (size_t i = 0; i < sb_experiment_variant_count(experiment); i++) {
        if (!sb_session_wants(session, session->request.part, experiment, i))
            continue;
        GError *error = NULL;
        SbJob *job = sb_plan(session->pool, experiment, i, &overrides, &session->machine.device, &error);
        sb_session_problem(session, &error);
        if (!job)
            continue;
        const SbSessionRequest *request = &session->request;
        job->method = (SbMethod){request->no_plain, session->machine.worker && !request->no_disturb,
                                 request->until_seconds, request->save};
        SbTask task = {.experiment = experiment, .variant = i, .job = job};
        g_array_append_val(tasks, task);
    }
}

static bool open_machine(SbSession *session, GError **error)
{
    const SbSessionRequest *request = &session->request;
    if (!sb_machine_open(&session->machine, request->backend, session->ordinal, request->listener, error))
        return false;
    const char *needy = request->sanitizer  ? "--sanitize"
                        : request->no_sim   ? "--no-sim"
                        : request->no_plain ? "--no-plain"
                                            : NULL;
    return session->machine.worker || !needy || sb_fail(error, SB_NOWHERE, "%s needs a GPU", needy);
}

static GArray *compile_tasks(SbSession *session, const GArray *tasks)
{
    g_autofree SbJob **jobs = g_new(SbJob *, tasks->len);
    g_autofree GError **errors = g_new0(GError *, tasks->len);
    for (unsigned i = 0; i < tasks->len; i++)
        jobs[i] = g_array_index(tasks, SbTask, i).job;
    session->request.listener.progress("compiling");
    sb_compile_jobs(session->pool, jobs, tasks->len, &session->machine.device, errors);

    GArray *ready = g_array_new(false, false, sizeof(SbTask));
    for (unsigned i = 0; i < tasks->len; i++) {
        if (!errors[i])
            g_array_append_val(ready, g_array_index(tasks, SbTask, i));
        if (sb_interrupted())
            g_clear_error(&errors[i]);
        sb_session_problem(session, &errors[i]);
    }
    return ready;
}

static bool protect_files(const SbSession *session, GArray *tasks, GError **error)
{
    for (SbTask *task = (SbTask *)(void *)tasks->data; task < (SbTask *)(void *)tasks->data + tasks->len; task++)
        if (!sb_session_protect_headers(session, task->job, error) ||
            (session->request.save && !sb_save_plan(session, task, error)))
            return false;
    return true;
}

GArray *sb_session_prepare(SbSession *session, const char *first_device)
{
    g_autoptr(GArray) tasks = g_array_new(false, false, sizeof(SbTask));
    GError *error = NULL;
    if (open_machine(session, &error))
        for (size_t i = 0; i < session->experiment_count; i++)
            plan_variants(session, session->experiments[i], tasks);
    /* An interrupt while the worker starts says nothing against the GPU. */
    if (sb_interrupted())
        g_clear_error(&error);
    sb_session_problem(session, &error);
    g_autoptr(GArray) ready = compile_tasks(session, tasks);

    /* Each kind of GPU runs every variant. */
    const char *device = session->machine.device.name;
    if (session->request.save && first_device && strcmp(first_device, device) != 0)
        session->request.save =
            sb_pool_own(session->pool, g_build_filename(session->request.save, device, NULL), g_free);
    bool safe = protect_files(session, ready, &error);
    sb_session_problem(session, &error);
    return safe ? g_steal_pointer(&ready) : NULL;
}
