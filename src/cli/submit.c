#include <stdio.h>

#include "console.h"
#include "options.h"
#include "report/terminal_text.h"
#include "run/slurm/submit.h"

typedef struct {
    SbRunOptions run;
    char *folder, *shard_count;
    char **gpus, **sbatch;
    gboolean dry_run;
} SubmitOptions;

static bool parse(SubmitOptions *submit, SbPool *pool, char **arguments)
{
    SbRunOptions *options = &submit->run;
    const GOptionEntry entries[] = {
        {"gpu", 0, 0, SB_TEXTS, &submit->gpus, "run everything on this type, as in --gres=gpu:TYPE; may be repeated",
         "TYPE"},
        {"shards", 0, 0, SB_TEXT, &submit->shard_count, "tasks for each type (default: up to 8)", "N"},
        {"sbatch", 0, 0, SB_TEXTS, &submit->sbatch, "one argument for sbatch; may be repeated", "OPTION"},
        {"folder", 0, 0, SB_TEXT, &submit->folder, "for scripts, logs and shards (default samebits-jobs)", "FOLDER"},
        {"dry-run", 0, 0, SB_FLAG, &submit->dry_run, "print what would be submitted", NULL},
        {"backend", 0, 0, SB_TEXT, &options->backend, "gpu (default), auto or sim", "NAME"},
        {0},
    };
    return sb_shared_options_parse(
        options, pool, arguments, "gpu", entries,
        (SbUsage){
            .operands = "EXPERIMENT.yaml|FOLDER...",
            .summary = "Runs the experiments on Slurm, as a job array for each type of GPU; waits, merges, and ends as "
                       "`run` would.\nIf tasks were lost, the same command does only those again.",
            .examples =
                "  samebits submit experiments --sbatch=--partition=gpu --sbatch=--time=30 --json tonight.json\n"
                "  samebits submit experiments --gpu a100 --gpu h100 --html audit.html\n",
        });
}

static bool request_cluster(const SubmitOptions *options, SbClusterRequest *cluster)
{
    *cluster = (SbClusterRequest){.gpus = options->gpus, .sbatch = options->sbatch, .folder = options->folder};
    const char *count = options->shard_count;
    if (!count || (sb_parse_count("", count, SB_MOST_SHARDS, &cluster->shard_count, NULL) && cluster->shard_count > 0))
        return true;
    sb_complain("--shards is \"%s\"; give a whole number from 1 to %d", count, SB_MOST_SHARDS);
    return false;
}

static SbExit describe(const SbSubmission *submission)
{
    bool complete;
    g_autofree char *text = sb_terminal_safe(sb_submission_describe(submission, &complete));
    fputs(text, stdout);
    return complete ? SB_EXIT_PASSED : SB_EXIT_INCOMPLETE;
}

static SbExit submit_and_publish(SbPool *pool, SbSubmission *submission, const SbPublishing *publishing)
{
    g_autoptr(GError) error = NULL;
    SbResult merged;
    bool complete, written;
    if (!sb_submission_run(submission, &merged, &complete, &error)) {
        sb_complain("%s", error->message);
        return SB_EXIT_INCOMPLETE;
    }
    SbExit status = sb_publish(pool, publishing, &merged, &written);
    if (!complete)
        sb_complain("the same command does only what is missing");
    else if (written)
        sb_submission_retire(submission);
    return status;
}

SbExit sb_command_submit(char **arguments)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SubmitOptions options = {0};
    SbClusterRequest cluster;
    if (!parse(&options, pool, arguments) || !request_cluster(&options, &cluster))
        return SB_EXIT_INCOMPLETE;
    SbSubmission *submission = sb_submission_plan(pool, &options.run.request, &cluster);
    if (!submission)
        return SB_EXIT_INCOMPLETE;
    return options.dry_run ? describe(submission) : submit_and_publish(pool, submission, &options.run.publishing);
}
