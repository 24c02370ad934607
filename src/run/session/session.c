#include "run/session/session.h"

#include <pthread.h>

#include "base/demangle.h"
#include "experiment/spec/experiment.h"

void sb_session_problem(const SbSession *session, GError **error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    g_autoptr(GError) problem = g_steal_pointer(error);
    if (!problem)
        return;
    pthread_mutex_lock(&lock);
    /* A mistake at the top of an experiment comes up once for each variant. */
    const char *message = sb_demangle_text(session->pool, problem->message);
    if (sb_result_problem(session->pool, session->result, "%s", message))
        session->request.listener.message("%s", message);
    pthread_mutex_unlock(&lock);
}

static GPtrArray *load_experiments(SbSession *session)
{
    GError *error = NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (char **path = session->request.paths; *path; path++) {
        sb_experiment_find(*path, paths, &error);
        sb_session_problem(session, &error);
    }
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *experiments = g_ptr_array_new();
    for (unsigned i = 0; i < paths->len; i++) {
        if (!g_hash_table_add(seen, g_canonicalize_filename(paths->pdata[i], NULL)))
            continue;
        SbExperiment *experiment = sb_experiment_load(paths->pdata[i], &error);
        sb_session_problem(session, &error);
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

static bool check_setting(const GPtrArray *experiments, const char *option, const char *setting, GError **error)
{
    g_autofree char *name = sb_setting_name(setting);
    for (unsigned i = 0; i < experiments->len; i++)
        if (sb_experiment_has_param(experiments->pdata[i], name))
            return true;
    return sb_fail(error, SB_NOWHERE, "%s: there is no param \"%s\"", option, name);
}

/* A name that matches nothing is a mistake, and to go on would check something other than what was meant. */
static bool check_names(const SbSessionRequest *request, const GPtrArray *experiments, GError **error)
{
    for (char **name = request->variants; name && *name; name++)
        if (!check_variant(experiments, *name, error))
            return false;
    for (const char *const *setting = request->overrides.set; setting && *setting; setting++)
        if (!check_setting(experiments, "--set", *setting, error))
            return false;
    for (const char *const *sweep = request->overrides.sweeps; sweep && *sweep; sweep++) {
        g_autofree char *name = sb_setting_name(*sweep);
        if (strcmp(name, SB_SWEPT_SM_COUNT) != 0 && !check_setting(experiments, "--sweep", *sweep, error))
            return false;
    }
    return true;
}

static int by_bits(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(SbDigest));
}

SbDigest sb_session_digest(const SbSession *session)
{
    g_autoptr(GArray) digests = g_array_new(false, false, sizeof(SbDigest));
    for (size_t i = 0; i < session->experiment_count; i++)
        g_array_append_vals(digests, (SbDigest[]){sb_experiment_digest(session->experiments[i])}, 1);

    for (char **word = session->request.words; *word; word++)
        g_array_append_vals(digests, (SbDigest[]){sb_digest(*word, strlen(*word))}, 1);
    g_array_sort(digests, by_bits);
    return sb_digest(digests->data, digests->len * sizeof(SbDigest));
}

static bool note_input(const SbSession *session, const char *path, GError **error)
{
    return !path || sb_file_uses_read(session->request.files, path, error);
}

static bool note_variant(const SbSession *session, const SbVariant *variant, GError **error)
{
    for (const SbBufferSpec *buffer = variant->buffers; buffer < variant->buffers + variant->buffer_count; buffer++)
        if (!note_input(session, buffer->file.path, error) || !note_input(session, buffer->expected.path, error))
            return false;
    for (size_t i = 0; i < variant->project_flags.file_count; i++)
        if (!note_input(session, variant->project_flags.files[i], error))
            return false;
    return note_input(session, variant->at.file, error) && note_input(session, variant->source.path, error);
}

static bool protect_experiments(const SbSession *session, GError **error)
{
    for (char **path = session->request.paths; *path; path++)
        if (!note_input(session, *path, error))
            return false;
    for (size_t i = 0; i < session->experiment_count; i++)
        for (size_t j = 0; j < sb_experiment_variant_count(session->experiments[i]); j++)
            if (!note_variant(session, sb_experiment_variant(session->experiments[i], j), error))
                return false;
    return true;
}

bool sb_session_protect_headers(const SbSession *session, const SbJob *job, GError **error)
{
    for (size_t i = 0; i < job->provenance.source_count; i++)
        if (!note_input(session, job->provenance.sources[i].name, error))
            return false;
    return true;
}

bool sb_session_load(SbSession *session)
{
    g_autoptr(GPtrArray) experiments = load_experiments(session);
    GError *error = NULL;
    if (experiments->len > 0 && check_names(&session->request, experiments, &error))
        for (unsigned i = 0; i < experiments->len; i++)
            *SB_APPEND(session->pool, session->experiments, session->experiment_count) = experiments->pdata[i];
    sb_session_problem(session, &error);
    if (session->request.part.count > 0) {
        SbShard *shard = session->result->shard = SB_NEW(session->pool, SbShard, 1);
        *shard = session->request.part;
        shard->job = sb_session_digest(session);
    }
    bool safe = protect_experiments(session, &error);
    sb_session_problem(session, &error);
    return safe;
}

/* An experiment's variants are assigned round-robin, from a shard that its name alone decides. So a variant stays in
 * its shard when experiments come and go, and whatever the order of the arguments. */
bool sb_session_wants(const SbSession *session, SbShard part, const SbExperiment *experiment, size_t variant)
{
    const char *const *chosen = (const char *const *)session->request.variants;
    const char *name = sb_experiment_name(experiment);
    return (!chosen || g_strv_contains(chosen, sb_experiment_variant_name(experiment, variant))) &&
           (part.count == 0 || (sb_digest(name, strlen(name)).low % part.count + variant) % part.count == part.index);
}
