#include <stdio.h>

#include "base/replace.h"
#include "console.h"
#include "report/terminal.h"
#include "shards.h"

enum { DEFAULT_SHARDS = 8 };

typedef struct {
    SbSession session;
    char *folder, *shard_count;
    char **gpus, **sbatch;
    gboolean dry_run;
} Submission;

static bool parse(Submission *submission, char **arguments)
{
    SbRunOptions *options = &submission->session.options;
    const GOptionEntry entries[] = {
        {"gpu", 0, 0, SB_TEXTS, &submission->gpus,
         "run everything on this type, as in --gres=gpu:TYPE; may be repeated", "TYPE"},
        {"shards", 0, 0, SB_TEXT, &submission->shard_count, "tasks for each type (default: up to 8)", "N"},
        {"sbatch", 0, 0, SB_TEXTS, &submission->sbatch, "one argument for sbatch; may be repeated", "OPTION"},
        {"folder", 0, 0, SB_TEXT, &submission->folder, "for scripts, logs and shards (default samebits-jobs)",
         "FOLDER"},
        {"dry-run", 0, 0, SB_FLAG, &submission->dry_run, "print what would be submitted", NULL},
        {"backend", 0, 0, SB_TEXT, &options->backend, "gpu (default), auto or sim", "NAME"},
        {0},
    };
    return sb_shared_options_parse(
        options, submission->session.pool, arguments, "gpu", entries,
        (SbUsage){
            .operands = "EXPERIMENT.yaml|FOLDER...",
            .summary = "Runs the experiments on Slurm, as a job array for each type of GPU; waits, merges, and ends as "
                       "`run` would.\nIf tasks were lost, the same command does only those again.",
            .examples =
                "  samebits submit experiments --sbatch=--partition=gpu --sbatch=--time=30 --json tonight.json\n"
                "  samebits submit experiments --gpu a100 --gpu h100 --html audit.html\n",
        });
}

static const char *const *command_of(const SbSession *session, GError **error)
{
    SbPool *pool = session->pool;
    const SbRunOptions *options = &session->options;
    const char *program = sb_pool_own(pool, g_file_read_link("/proc/self/exe", error), g_free), **command = NULL;
    size_t count = 0;
    const char *start[] = {program, "run", sb_pool_printf(pool, "--backend=%s", options->backend),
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

static bool plan_job(const Submission *submission, SbShards *shards, GError **error)
{
    const SbSession *session = &submission->session;
    uint64_t count = MIN(sb_shards_variants(session, (SbShard){0}), DEFAULT_SHARDS);
    if (!sb_parse_count("", submission->shard_count, SB_MOST_SHARDS, &count, NULL) || count == 0)
        return sb_fail(error, SB_NOWHERE, "--shards is \"%s\"; give a whole number from 1 to %d",
                       submission->shard_count, SB_MOST_SHARDS);
    shards->job = (SbBatchJob){
        .directory = sb_pool_own(session->pool, g_get_current_dir(), g_free),
        .command = command_of(session, error),
        .operands = operands_of(session),
        .sbatch_options = (const char *const *)submission->sbatch,
        .shard_count = count,
    };
    sb_shards_place(shards, submission->folder ? submission->folder : "samebits-jobs");
    return shards->job.command;
}

static bool plan_arrays(const Submission *submission, SbShards *shards, GError **error)
{
    SbPool *pool = submission->session.pool;
    if (!submission->gpus)
        *SB_APPEND(pool, shards->arrays, shards->array_count) = (SbArray){
            .name = "shard", .gres = strcmp(submission->session.options.backend, "sim") == 0 ? NULL : "gpu:1"};
    for (char **type = submission->gpus; type && *type; type++) {
        if (!g_regex_match_simple("^\\w[\\w.+-]*\\z", *type, G_REGEX_RAW, 0))
            return sb_fail(error, SB_NOWHERE, "--gpu is \"%s\"; give one type, as `sinfo -o %%G` spells it", *type);
        if (!g_strv_contains((const char *const *)type + 1, *type))
            *SB_APPEND(pool, shards->arrays, shards->array_count) =
                (SbArray){.name = *type, .gres = sb_pool_printf(pool, "gpu:%s:1", *type)};
    }
    /* Each type runs every variant, so all but the first save into a folder of their own. */
    const char *save = submission->session.options.save;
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
    sb_complain("submitting %zu task%s, with logs in %s", missing, missing == 1 ? "" : "s", shards->job.folder);
    return sb_slurm_run(shards->session->pool, &shards->job, shards->arrays, shards->array_count, error);
}

static SbExit finish(const SbShards *shards)
{
    const SbSession *session = shards->session;
    size_t told = session->result->problem_count;
    bool whole, written;
    SbResult merged = sb_shards_merge(shards, &whole);
    for (size_t i = told; i < merged.problem_count; i++)
        sb_complain("%s", merged.problems[i]);
    SbExit status = sb_publish(session->pool, &session->options.publishing, &merged, &written);
    if (!whole)
        sb_complain("the same command does only what is missing");
    /* The next submission is another night's, and runs it all. */
    if (whole && written)
        sb_shards_remove_all(shards);
    return status;
}

static SbExit describe(const SbShards *shards)
{
    for (const SbArray *array = shards->arrays; array < shards->arrays + shards->array_count; array++)
        if (array->shard_count > 0) {
            g_autofree char *text = sb_terminal_safe(sb_slurm_describe(shards->session->pool, &shards->job, array));
            puts(text);
        }
    return shards->session->result->problem_count ? SB_EXIT_INCOMPLETE : SB_EXIT_PASSED;
}

SbExit sb_command_submit(char **arguments)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbResult own = {0};
    Submission submission = {.session = {.pool = pool, .result = &own}};
    if (!parse(&submission, arguments))
        return SB_EXIT_INCOMPLETE;
    if (!sb_session_load(&submission.session) || submission.session.experiment_count == 0)
        return SB_EXIT_INCOMPLETE;

    SbShards shards = {.session = &submission.session};
    g_autoptr(GError) error = NULL;
    if (plan_job(&submission, &shards, &error) && plan_arrays(&submission, &shards, &error)) {
        size_t missing = sb_shards_find_missing(&shards);
        if (submission.dry_run)
            return describe(&shards);
        if (missing == 0 || run_missing(&shards, missing, &error))
            return finish(&shards);
    }
    sb_complain("%s", error->message);
    return SB_EXIT_INCOMPLETE;
}
