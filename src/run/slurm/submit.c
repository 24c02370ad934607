#include "run/slurm/submit.h"

#include "base/replace.h"
#include "run/slurm/shards.h"

enum { DEFAULT_SHARDS = 8 };

struct SbSubmission {
    SbSession session;
    SbResult problems; /* those that arise here, and not in a task */
    SbShards shards;
    size_t missing; /* tasks that have no result yet */
};

static const char *const *command_of(const SbSession *session, GError **error)
{
    SbPool *pool = session->pool;
    const SbSessionRequest *request = &session->request;
    const char *program = sb_pool_own(pool, g_file_read_link("/proc/self/exe", error), g_free), **command = NULL;
    size_t count = 0;
    const char *start[] = {program, "run", sb_pool_printf(pool, "--backend=%s", request->backend),
                           request->fresh ? "--fresh" : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(start); i++)
        if (start[i])
            *SB_APPEND(pool, command, count) = start[i];
    for (char **word = request->words; *word; word++)
        *SB_APPEND(pool, command, count) = *word;
    *SB_APPEND(pool, command, count) = NULL;
    return program ? command : NULL;
}

static const char *const *operands_of(const SbSession *session)
{
    const char **operands = SB_NEW(session->pool, const char *, g_strv_length(session->request.paths) + 1);
    for (size_t i = 0; session->request.paths[i]; i++) {
        const char *path = session->request.paths[i];
        operands[i] = *path == '-' ? sb_pool_printf(session->pool, "./%s", path) : path;
    }
    return operands;
}

static bool plan_job(const SbClusterRequest *cluster, SbShards *shards, GError **error)
{
    const SbSession *session = shards->session;
    uint64_t count =
        cluster->shard_count ? cluster->shard_count : MIN(sb_shards_variants(session, (SbShard){0}), DEFAULT_SHARDS);
    shards->job = (SbBatchJob){
        .directory = sb_pool_own(session->pool, g_get_current_dir(), g_free),
        .command = command_of(session, error),
        .operands = operands_of(session),
        .sbatch_options = (const char *const *)cluster->sbatch,
        .shard_count = count,
    };
    sb_shards_place(shards, cluster->folder ? cluster->folder : "samebits-jobs");
    return shards->job.command;
}

static bool plan_arrays(const SbClusterRequest *cluster, SbShards *shards, GError **error)
{
    SbPool *pool = shards->session->pool;
    if (!cluster->gpus)
        *SB_APPEND(pool, shards->arrays, shards->array_count) =
            (SbArray){.name = "shard", .gres = strcmp(shards->session->request.backend, "sim") == 0 ? NULL : "gpu:1"};
    for (char **type = cluster->gpus; type && *type; type++) {
        if (!g_regex_match_simple("^\\w[\\w.+-]*\\z", *type, G_REGEX_RAW, 0))
            return sb_fail(error, SB_NOWHERE, "--gpu is \"%s\"; give one type, as `sinfo -o %%G` spells it", *type);
        if (!g_strv_contains((const char *const *)type + 1, *type))
            *SB_APPEND(pool, shards->arrays, shards->array_count) =
                (SbArray){.name = *type, .gres = sb_pool_printf(pool, "gpu:%s:1", *type)};
    }
    /* Each type runs every variant, so all but the first save into a folder of their own. */
    const char *save = shards->session->request.save;
    for (size_t i = 0; save && i < shards->array_count; i++)
        shards->arrays[i].option =
            sb_pool_printf(pool, "--save=%s%s%s", save, i ? "/" : "", i ? shards->arrays[i].name : "");
    return true;
}

static bool run_missing(SbShards *shards, size_t missing, GError **error)
{
    g_autofree char *sbatch = g_find_program_in_path("sbatch");
    if (!sbatch)
        return sb_fail(error, SB_NOWHERE,
                       "there is no sbatch on the PATH; without Slurm, use `samebits run --shard I/N`");
    if (!sb_folder_make(shards->job.folder, error))
        return false;
    sb_shards_remove_outdated(shards);
    shards->session->request.listener.message("submitting %zu task%s, with logs in %s", missing,
                                              missing == 1 ? "" : "s", shards->job.folder);
    return sb_slurm_run(shards->session->pool, &shards->job, shards->arrays, shards->array_count, error);
}

SbSubmission *sb_submission_plan(SbPool *pool, const SbSessionRequest *request, const SbClusterRequest *cluster)
{
    SbSubmission *submission = SB_NEW(pool, SbSubmission, 1);
    submission->session = (SbSession){.pool = pool, .request = *request, .result = &submission->problems};
    SbShards *shards = &submission->shards;
    shards->session = &submission->session;
    if (!sb_session_load(&submission->session) || submission->session.experiment_count == 0)
        return NULL;
    g_autoptr(GError) error = NULL;
    if (!plan_job(cluster, shards, &error) || !plan_arrays(cluster, shards, &error)) {
        request->listener.message("%s", error->message);
        return NULL;
    }
    submission->missing = sb_shards_find_missing(shards);
    return submission;
}

const char *sb_submission_describe(const SbSubmission *submission, bool *complete)
{
    const SbShards *shards = &submission->shards;
    SbPool *pool = submission->session.pool;
    g_autoptr(GString) text = g_string_new(NULL);
    for (const SbArray *array = shards->arrays; array < shards->arrays + shards->array_count; array++)
        if (array->shard_count > 0)
            g_string_append_printf(text, "%s\n", sb_slurm_describe(pool, &shards->job, array));
    *complete = submission->problems.problem_count == 0;
    return sb_pool_strdup(pool, text->str);
}

bool sb_submission_run(SbSubmission *submission, SbResult *merged, bool *complete, GError **error)
{
    if (submission->missing > 0 && !run_missing(&submission->shards, submission->missing, error))
        return false;
    size_t told = submission->problems.problem_count;
    *merged = sb_shards_merge(&submission->shards, complete);
    for (size_t i = told; i < merged->problem_count; i++)
        submission->session.request.listener.message("%s", merged->problems[i]);
    return true;
}

void sb_submission_retire(const SbSubmission *submission)
{
    sb_shards_remove_all(&submission->shards);
}
