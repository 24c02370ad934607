#include "cluster/slurm.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/replace.h"

enum { POLL_MICROSECONDS = 50000 };

const char *sb_task_file(SbPool *pool, const SbBatchJob *job, const SbArray *array, unsigned shard, const char *suffix)
{
    return sb_pool_printf(pool, "%s/%s-%u.%s", job->folder, array->name, shard, suffix);
}

static const char *quoted(SbPool *pool, const char *word)
{
    bool plain = *word && word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,/:%")] == '\0';
    return plain ? word : sb_pool_own(pool, g_shell_quote(word), g_free);
}

static const char *joined(SbPool *pool, const char *const *words)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *words; words++)
        g_string_append_printf(text, "%s%s", text->len ? " " : "", quoted(pool, *words));
    return sb_pool_strdup(pool, text->str);
}

/* sbatch reads directives only up to the first command, and no text of the user's comes before that. */
static const char *script_of(SbPool *pool, const SbBatchJob *job, const SbArray *array)
{
    return sb_pool_printf(pool,
                          "#!/bin/sh\n"
                          "cd %s || exit 2\n"
                          "exec %s --shard \"$SLURM_ARRAY_TASK_ID/%u\" --json %s/%s-\"$SLURM_ARRAY_TASK_ID\".json %s\n",
                          quoted(pool, job->directory), joined(pool, job->command), job->shard_count,
                          quoted(pool, job->folder), array->name, joined(pool, job->operands));
}

static const char *script_path(SbPool *pool, const SbBatchJob *job, const SbArray *array)
{
    return sb_pool_printf(pool, "%s/%s.sh", job->folder, array->name);
}

/* "0-3,7". */
static const char *ranges_of(SbPool *pool, const SbArray *array)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t first = 0, last = 0; first < array->shard_count; first = ++last) {
        while (last + 1 < array->shard_count && array->shards[last + 1] == array->shards[last] + 1)
            last++;
        g_string_append_printf(text, "%s%u", first ? "," : "", array->shards[first]);
        if (last > first)
            g_string_append_printf(text, "-%u", array->shards[last]);
    }
    return sb_pool_strdup(pool, text->str);
}

static const char **sbatch_argv(SbPool *pool, const SbBatchJob *job, const SbArray *array)
{
    const char *ours[] = {
        "sbatch",
        "--parsable",
        "--wait",
        "--job-name=samebits",
        /* Not in --output itself, where a % or a backslash in the folder's name would have a meaning. */
        sb_pool_printf(pool, "--chdir=%s", job->folder),
        sb_pool_printf(pool, "--output=%s-%%a.log", array->name),
        array->gres ? sb_pool_printf(pool, "--gres=%s", array->gres) : NULL,
    };
    const char **argv = NULL;
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(ours) && ours[i]; i++)
        *SB_APPEND(pool, argv, count) = ours[i];
    for (const char *const *option = job->sbatch_options; option && *option; option++)
        *SB_APPEND(pool, argv, count) = *option;
    *SB_APPEND(pool, argv, count) = sb_pool_printf(pool, "--array=%s", ranges_of(pool, array));
    *SB_APPEND(pool, argv, count) = script_path(pool, job, array);
    *SB_APPEND(pool, argv, count) = NULL;
    return argv;
}

const char *sb_slurm_describe(SbPool *pool, const SbBatchJob *job, const SbArray *array)
{
    return sb_pool_printf(pool, "%s\n\n%s", joined(pool, sbatch_argv(pool, job, array)), script_of(pool, job, array));
}

typedef struct {
    GPid pid; /* 0 if it was not started */
    int out;
    char id[32]; /* the start of what it printed: "123" or "123;cluster" */
} Sbatch;

/* In a group of its own, so that Ctrl-C does not end it before it has told us which job to cancel. */
static void detach(G_GNUC_UNUSED void *context)
{
    setpgid(0, 0);
}

static bool start(SbPool *pool, const SbBatchJob *job, const SbArray *array, Sbatch *sbatch, GError **error)
{
    const char *script = script_of(pool, job, array);
    if (!sb_file_replace(script_path(pool, job, array), script, strlen(script), error) ||
        !g_spawn_async_with_pipes(NULL, (char **)sbatch_argv(pool, job, array), NULL,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, detach, NULL, &sbatch->pid, NULL,
                                  &sbatch->out, NULL, error))
        return false;
    fcntl(sbatch->out, F_SETFL, O_NONBLOCK);
    return true;
}

static void read_id(Sbatch *sbatch)
{
    if (!*sbatch->id && read(sbatch->out, sbatch->id, sizeof sbatch->id - 1) > 0)
        sbatch->id[strspn(sbatch->id, G_CSET_DIGITS)] = '\0';
}

static void cancel(Sbatch *sbatch)
{
    enum { PATIENCE = 40 };
    for (int i = 0; i < PATIENCE && (read_id(sbatch), !*sbatch->id); i++)
        g_usleep(POLL_MICROSECONDS);
    if (*sbatch->id)
        g_spawn_sync(NULL, (char *[]){"scancel", sbatch->id, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
                     NULL, NULL);
    kill(sbatch->pid, SIGTERM);
}

static void await(Sbatch *sbatch, SbArray *array, bool abandoned)
{
    bool ended = false;
    while (!abandoned && !sb_interrupted() && !(ended = waitpid(sbatch->pid, NULL, WNOHANG) != 0))
        g_usleep(POLL_MICROSECONDS);
    if (!ended) {
        cancel(sbatch);
        waitpid(sbatch->pid, NULL, 0);
    }
    read_id(sbatch);
    close(sbatch->out);
    if (!*sbatch->id)
        array->failure = "sbatch did not accept it";
}

bool sb_slurm_run(SbPool *pool, const SbBatchJob *job, SbArray *arrays, size_t count, GError **error)
{
    Sbatch *sbatches = SB_NEW(pool, Sbatch, count);
    bool started = true;
    for (size_t i = 0; i < count && started; i++)
        started = arrays[i].shard_count == 0 || start(pool, job, &arrays[i], &sbatches[i], error);
    for (size_t i = 0; i < count; i++)
        if (sbatches[i].pid)
            await(&sbatches[i], &arrays[i], !started);
    return started;
}
