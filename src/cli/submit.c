#include <errno.h>
#include <glib/gstdio.h>
#include <stdio.h>

#include "cluster/slurm.h"
#include "console.h"
#include "merge/merge.h"
#include "report/terminal.h"
#include "result/store.h"
#include "session.h"
#include "spec/variant.h"

enum { DEFAULT_SHARDS = 8 };

typedef struct {
    SbSession session;
    char *folder, *shards;
    char **gpus, **sbatch;
    gboolean dry_run;

    SbBatchJob job;
    SbArray *arrays;
    size_t array_count;
    GHashTable *digests; /* of files, by path */
} Submission;

static bool parse(Submission *submission, char **arguments)
{
    SbRunOptions *options = &submission->session.options;
    const GOptionEntry entries[] = {
        {"gpu", 0, 0, SB_TEXTS, &submission->gpus,
         "run everything on this type, as in --gres=gpu:TYPE; may be repeated", "TYPE"},
        {"shards", 0, 0, SB_TEXT, &submission->shards, "tasks for each type (default: up to 8)", "N"},
        {"sbatch", 0, 0, SB_TEXTS, &submission->sbatch, "one argument for sbatch; may be repeated", "OPTION"},
        {"folder", 0, 0, SB_TEXT, &submission->folder, "for scripts, logs and shards (default samebits-jobs)",
         "FOLDER"},
        {"dry-run", 0, 0, SB_FLAG, &submission->dry_run, "print what would be submitted", NULL},
        {"backend", 0, 0, SB_TEXT, &options->backend, "gpu (default), auto or sim", "NAME"},
        {0},
    };
    return sb_shared_options_parse(
        options, submission->session.pool, arguments, entries,
        (SbUsage){
            .operands = "EXPERIMENT.yaml|FOLDER...",
            .summary = "Runs the experiments on Slurm, as a job array for each type of GPU; waits, merges, and ends as "
                       "`run` would.\nIf tasks were lost, the same command does only those again.",
            .examples =
                "  samebits submit experiments --sbatch=--partition=gpu --sbatch=--time=30 --json tonight.json\n"
                "  samebits submit experiments --gpu a100 --gpu h100 --html audit.html\n",
        });
}

/* "" if it cannot be read. */
static const char *file_digest(const Submission *submission, const char *path)
{
    const char *text = g_hash_table_lookup(submission->digests, path);
    if (text)
        return text;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    SbDigestText digest = {""};
    if (file)
        digest = sb_digest_text(sb_digest(g_mapped_file_get_contents(file), g_mapped_file_get_length(file)));
    text = sb_pool_strdup(submission->session.pool, digest.text);
    g_hash_table_insert(submission->digests, (char *)path, (char *)text);
    return text;
}

static void add_input_files(const Submission *submission, const SbVariant *variant, GString *key)
{
    for (const SbBufferSpec *buffer = variant->buffers; buffer < variant->buffers + variant->buffer_count; buffer++) {
        const char *paths[] = {buffer->file.path, buffer->expected.path};
        for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
            g_string_append(key, paths[i] ? file_digest(submission, paths[i]) : "");
    }
}

/* Shards are taken up again only from the folder of the same experiments, options and input files. Which headers the
 * kernels include is known only once they are compiled, so is_current checks those. */
static const char *job_folder(const Submission *submission, const char *backend)
{
    const SbSession *session = &submission->session;
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "%s %s %u %s ", SB_VERSION, sb_digest_text(sb_session_digest(session)).text,
                    submission->job.shard_count, backend);
    for (size_t i = 0; i < session->experiment_count; i++)
        for (size_t j = 0; j < sb_experiment_variant_count(session->experiments[i]); j++)
            add_input_files(submission, sb_experiment_variant(session->experiments[i], j), key);
    g_autofree char *parent = g_canonicalize_filename(submission->folder ? submission->folder : "samebits-jobs", NULL);
    return sb_pool_printf(session->pool, "%s/%.12s", parent, sb_digest_text(sb_digest(key->str, key->len)).text);
}

static bool is_current(const Submission *submission, const SbResult *result)
{
    for (size_t i = 0; i < result->kernel_count; i++) {
        const SbProvenance *build = &result->kernels[i].provenance.build;
        for (size_t j = 0; j < build->source_count; j++)
            if (strcmp(file_digest(submission, build->sources[j].name), build->sources[j].value) != 0)
                return false;
    }
    return true;
}

static size_t variants_in(const SbSession *session, SbShard part)
{
    size_t count = 0;
    for (size_t i = 0; i < session->experiment_count; i++)
        for (size_t j = 0; j < sb_experiment_variant_count(session->experiments[i]); j++)
            count += sb_session_wants(session, part, session->experiments[i], j);
    return count;
}

/* No GPU is asked for to do nothing. */
static bool has_work(const Submission *submission, unsigned shard)
{
    return variants_in(&submission->session, (SbShard){.index = shard, .count = submission->job.shard_count}) > 0;
}

static const char *const *command_of(const Submission *submission, const char *backend, GError **error)
{
    SbPool *pool = submission->session.pool;
    const SbRunOptions *options = &submission->session.options;
    const char *program = sb_pool_own(pool, g_file_read_link("/proc/self/exe", error), g_free), **command = NULL;
    size_t count = 0;
    const char *start[] = {program, "run", sb_pool_printf(pool, "--backend=%s", backend),
                           options->save ? sb_pool_printf(pool, "--save=%s", options->save) : NULL,
                           options->fresh ? "--fresh" : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(start); i++)
        if (start[i])
            *SB_APPEND(pool, command, count) = start[i];
    for (char **word = sb_pool_own(pool, sb_work_words(options), (GDestroyNotify)g_strfreev); *word; word++)
        *SB_APPEND(pool, command, count) = *word;
    *SB_APPEND(pool, command, count) = NULL;
    return program ? command : NULL;
}

static const char *const *operands_of(const SbSession *session)
{
    const char **operands = SB_NEW(session->pool, const char *, g_strv_length(session->options.paths) + 1);
    for (size_t i = 0; session->options.paths[i]; i++) {
        const char *path = session->options.paths[i];
        operands[i] = *path == '-' ? sb_pool_printf(session->pool, "./%s", path) : path;
    }
    return operands;
}

static bool plan_job(Submission *submission, GError **error)
{
    const SbSession *session = &submission->session;
    const char *backend = sb_pool_own(
        session->pool, g_ascii_strdown(session->options.backend ? session->options.backend : "gpu", -1), g_free);
    if (!g_strv_contains((const char *[]){"auto", "gpu", "sim", NULL}, backend))
        return sb_fail(error, SB_NOWHERE, "--backend is \"%s\"; give auto, gpu or sim", session->options.backend);
    uint64_t shards = MIN(variants_in(session, (SbShard){0}), DEFAULT_SHARDS);
    if (!sb_parse_count("", submission->shards, SB_MOST_SHARDS, &shards, NULL) || shards == 0)
        return sb_fail(error, SB_NOWHERE, "--shards is \"%s\"; give a whole number from 1 to %d", submission->shards,
                       SB_MOST_SHARDS);
    submission->job = (SbBatchJob){
        .directory = sb_pool_own(session->pool, g_get_current_dir(), g_free),
        .command = command_of(submission, backend, error),
        .operands = operands_of(session),
        .sbatch_options = (const char *const *)submission->sbatch,
        .shard_count = shards,
    };
    submission->job.folder = job_folder(submission, backend);
    if (!submission->gpus)
        *SB_APPEND(session->pool, submission->arrays, submission->array_count) =
            (SbArray){.name = "shard", .gres = strcmp(backend, "sim") == 0 ? NULL : "gpu:1"};
    return submission->job.command;
}

static bool plan_types(Submission *submission, GError **error)
{
    SbPool *pool = submission->session.pool;
    for (char **type = submission->gpus; type && *type; type++) {
        if (!g_regex_match_simple("^\\w[\\w.+-]*\\z", *type, G_REGEX_RAW, 0))
            return sb_fail(error, SB_NOWHERE, "--gpu is \"%s\"; give one type, as `sinfo -o %%G` spells it", *type);
        if (!g_strv_contains((const char *const *)type + 1, *type))
            *SB_APPEND(pool, submission->arrays, submission->array_count) =
                (SbArray){.name = *type, .gres = sb_pool_printf(pool, "gpu:%s:1", *type)};
    }
    return true;
}

static const char *result_path(const Submission *submission, const SbArray *array, unsigned shard)
{
    return sb_task_file(submission->session.pool, &submission->job, array, shard, "json");
}

/* Gives each array the shards that it lacks, and returns their number. */
static size_t find_missing(Submission *submission)
{
    const SbSession *session = &submission->session;
    size_t missing = 0, kept = 0;
    for (SbArray *array = submission->arrays; array < submission->arrays + submission->array_count; array++)
        for (unsigned shard = 0; shard < submission->job.shard_count; shard++) {
            if (!has_work(submission, shard))
                continue;
            const SbResult *done = sb_result_read(session->pool, result_path(submission, array, shard), NULL);
            if (done && !session->options.fresh && done->problem_count == 0 && is_current(submission, done)) {
                kept++;
                continue;
            }
            *SB_APPEND(session->pool, array->shards, array->shard_count) = shard;
            missing++;
        }
    if (kept > 0)
        sb_complain("resumed: %zu of the %zu tasks are done, in %s", kept, kept + missing, submission->job.folder);
    return missing;
}

static bool run_missing(Submission *submission, size_t missing, GError **error)
{
    const SbBatchJob *job = &submission->job;
    g_autofree char *sbatch = g_find_program_in_path("sbatch");
    if (!sbatch)
        return sb_fail(error, SB_NOWHERE,
                       "there is no sbatch on the PATH; without Slurm, use `samebits run --shard I/N`");
    if (g_mkdir_with_parents(job->folder, 0777) != 0)
        return sb_fail(error, (SbLocation){job->folder, 0}, "cannot be made: %s", g_strerror(errno));
    /* So that an outdated result cannot stand in for a task that is lost. */
    for (const SbArray *array = submission->arrays; array < submission->arrays + submission->array_count; array++)
        for (size_t i = 0; i < array->shard_count; i++)
            g_unlink(result_path(submission, array, array->shards[i]));
    sb_complain("submitting %zu task%s, with logs in %s", missing, missing == 1 ? "" : "s", job->folder);
    return sb_slurm_run(submission->session.pool, job, submission->arrays, submission->array_count, error);
}

static void report_lost(const Submission *submission, const SbArray *array, unsigned shard)
{
    const SbSession *session = &submission->session;
    const char *log = sb_task_file(session->pool, &submission->job, array, shard, "log");
    if (array->failure)
        sb_result_problem(session->pool, session->result, "job array %s: %s", array->name, array->failure);
    else
        sb_result_problem(session->pool, session->result, "lost task: %s %u/%u left no result%s%s", array->name, shard,
                          submission->job.shard_count, g_file_test(log, G_FILE_TEST_EXISTS) ? "; see " : "",
                          g_file_test(log, G_FILE_TEST_EXISTS) ? log : "");
}

/* `whole` says whether nothing is left to do again. */
static SbResult merge_tasks(const Submission *submission, bool *whole)
{
    const SbSession *session = &submission->session;
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    g_ptr_array_add(results, session->result);
    *whole = true;
    for (const SbArray *array = submission->arrays; array < submission->arrays + submission->array_count; array++)
        for (unsigned shard = 0; shard < submission->job.shard_count; shard++) {
            if (!has_work(submission, shard))
                continue;
            SbResult *result = sb_result_read(session->pool, result_path(submission, array, shard), NULL);
            *whole &= result && result->problem_count == 0;
            if (!result) {
                report_lost(submission, array, shard);
                continue;
            }
            /* Lost tasks are reported here, and empty ones never ran, so the merge is to miss no shard. */
            if (result->shard)
                *result->shard = (SbShard){.count = 1, .job = result->shard->job};
            if (!is_current(submission, result))
                sb_result_problem(session->pool, session->result, "the sources changed while the tasks ran");
            g_ptr_array_add(results, result);
        }
    return sb_merge(session->pool, (const SbResult *const *)results->pdata, results->len);
}

static SbExit finish(const Submission *submission)
{
    const SbSession *session = &submission->session;
    size_t told = session->result->problem_count;
    bool whole, written;
    SbResult merged = merge_tasks(submission, &whole);
    for (size_t i = told; i < merged.problem_count; i++)
        sb_complain("%s", merged.problems[i]);
    SbExit status = sb_publish(session->pool, &session->options.publishing, &merged, &written);
    if (!whole)
        sb_complain("the same command does only what is missing");
    /* The next submission is another night's, and runs it all. */
    for (size_t i = 0; whole && written && i < submission->array_count; i++)
        for (unsigned shard = 0; shard < submission->job.shard_count; shard++)
            g_unlink(result_path(submission, &submission->arrays[i], shard));
    return status;
}

static SbExit describe(const Submission *submission)
{
    for (const SbArray *array = submission->arrays; array < submission->arrays + submission->array_count; array++)
        if (array->shard_count > 0) {
            g_autofree char *text =
                sb_terminal_safe(sb_slurm_describe(submission->session.pool, &submission->job, array));
            puts(text);
        }
    return submission->session.result->problem_count ? SB_EXIT_INCOMPLETE : SB_EXIT_PASSED;
}

SbExit sb_command_submit(char **arguments)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GHashTable) digests = g_hash_table_new(g_str_hash, g_str_equal);
    SbResult own = {0};
    Submission submission = {.session = {.pool = pool, .result = &own}, .digests = digests};
    if (!parse(&submission, arguments))
        return SB_EXIT_INCOMPLETE;
    sb_session_load(&submission.session);
    if (submission.session.experiment_count == 0)
        return SB_EXIT_INCOMPLETE;

    g_autoptr(GError) error = NULL;
    if (plan_job(&submission, &error) && plan_types(&submission, &error)) {
        size_t missing = find_missing(&submission);
        if (submission.dry_run)
            return describe(&submission);
        if (missing == 0 || run_missing(&submission, missing, &error))
            return finish(&submission);
    }
    sb_complain("%s", error->message);
    return SB_EXIT_INCOMPLETE;
}
