#include "base/interrupt.h"
#include "compile/compile.h"
#include "console.h"
#include "session.h"

void sb_session_problem(SbSession *session, const GError *error)
{
    SbResult *result = &session->result;
    /* A mistake at the top of an experiment comes up once for each variant. */
    for (size_t i = 0; i < result->problem_count; i++)
        if (strcmp(result->problems[i], error->message) == 0)
            return;
    sb_complain("%s", error->message);
    *SB_APPEND(session->pool, result->problems, result->problem_count) = sb_pool_strdup(session->pool, error->message);
}

static void take_problem(SbSession *session, GError **error)
{
    if (*error)
        sb_session_problem(session, *error);
    g_clear_error(error);
}

static GPtrArray *load_experiments(SbSession *session)
{
    GError *error = NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (char **path = session->options.paths; *path; path++) {
        sb_experiment_find(*path, paths, &error);
        take_problem(session, &error);
    }
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *experiments = g_ptr_array_new();
    for (unsigned i = 0; i < paths->len; i++) {
        if (!g_hash_table_add(seen, g_canonicalize_filename(paths->pdata[i], NULL)))
            continue;
        SbExperiment *experiment = sb_experiment_load(paths->pdata[i], &error);
        take_problem(session, &error);
        if (experiment)
            g_ptr_array_add(experiments, sb_pool_own(session->pool, experiment, (GDestroyNotify)sb_experiment_free));
    }
    return experiments;
}

static bool check_variant(const GPtrArray *experiments, const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (unsigned i = 0; i < experiments->len; i++)
        for (size_t j = 0; j < sb_experiment_variant_count(experiments->pdata[i]); j++) {
            const char *variant = sb_experiment_variant_name(experiments->pdata[i], j);
            if (strcmp(variant, name) == 0)
                return true;
            g_string_append_printf(known, "%s%s", known->len ? ", " : "", variant);
        }
    return sb_fail(error, SB_NOWHERE, "--variant: there is no \"%s\"; the variants are %.500s", name, known->str);
}

static bool check_setting(const GPtrArray *experiments, const char *setting, GError **error)
{
    g_autofree char *name = g_strstrip(g_strndup(setting, strcspn(setting, "=")));
    for (unsigned i = 0; i < experiments->len; i++)
        if (sb_experiment_has_param(experiments->pdata[i], name))
            return true;
    return sb_fail(error, SB_NOWHERE, "--set: there is no param \"%s\"", name);
}

/* A name that matches nothing is a slip, and to go on would check something other than what was meant. */
static bool check_names(const SbRunOptions *options, const GPtrArray *experiments, GError **error)
{
    for (char **name = options->variants; name && *name; name++)
        if (!check_variant(experiments, *name, error))
            return false;
    for (char **setting = options->set; setting && *setting; setting++)
        if (!check_setting(experiments, *setting, error))
            return false;
    return true;
}

static void plan_variants(SbSession *session, const SbExperiment *experiment, GArray *tasks)
{
    SbOverrides overrides = sb_run_overrides(&session->options);
    const char *const *chosen = (const char *const *)session->options.variants;
    for (size_t i = 0; i < sb_experiment_variant_count(experiment); i++) {
        if (chosen && !g_strv_contains(chosen, sb_experiment_variant_name(experiment, i)))
            continue;
        GError *error = NULL;
        SbJob *job = sb_plan(session->pool, experiment, i, &overrides, &session->machine.device, &error);
        take_problem(session, &error);
        if (!job)
            continue;
        const SbRunOptions *options = &session->options;
        job->method = (SbMethod){options->no_plain, session->machine.worker && !options->no_disturb,
                                 options->until_seconds, options->save};
        SbTask task = {experiment, i, job};
        g_array_append_val(tasks, task);
    }
}

static bool open_machine(SbSession *session, GError **error)
{
    const SbRunOptions *options = &session->options;
    if (!sb_machine_open(&session->machine, options->backend, (int)options->ordinal, error))
        return false;
    const char *needy = options->sanitize   ? "--sanitize"
                        : options->no_sim   ? "--no-sim"
                        : options->no_plain ? "--no-plain"
                                            : NULL;
    return session->machine.worker || !needy || sb_fail(error, SB_NOWHERE, "%s needs a GPU", needy);
}

static GArray *compile_tasks(SbSession *session, const GArray *tasks)
{
    g_autofree SbJob **jobs = g_new(SbJob *, tasks->len);
    g_autofree GError **errors = g_new0(GError *, tasks->len);
    for (unsigned i = 0; i < tasks->len; i++)
        jobs[i] = g_array_index(tasks, SbTask, i).job;
    sb_progress("compiling");
    sb_compile_jobs(session->pool, jobs, tasks->len, &session->machine.device, errors);

    GArray *ready = g_array_new(false, false, sizeof(SbTask));
    for (unsigned i = 0; i < tasks->len; i++) {
        if (!errors[i])
            g_array_append_val(ready, g_array_index(tasks, SbTask, i));
        if (sb_interrupted())
            g_clear_error(&errors[i]);
        take_problem(session, &errors[i]);
    }
    return ready;
}

GArray *sb_session_prepare(SbSession *session)
{
    g_autoptr(GPtrArray) experiments = load_experiments(session);
    g_autoptr(GArray) tasks = g_array_new(false, false, sizeof(SbTask));
    GError *error = NULL;
    if (experiments->len > 0 && check_names(&session->options, experiments, &error) && open_machine(session, &error))
        for (unsigned i = 0; i < experiments->len; i++)
            plan_variants(session, experiments->pdata[i], tasks);
    take_problem(session, &error);
    return compile_tasks(session, tasks);
}
