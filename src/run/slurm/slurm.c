#include "run/slurm/slurm.h"

#include <math.h>

#include "base/child.h"
#include "base/quote.h"
#include "base/replace.h"

const char *sb_task_file(SbPool *pool, const SbBatchJob *job, const SbArray *array, unsigned shard, const char *suffix)
{
    return sb_pool_printf(pool, "%s/%s-%u.%s", job->folder, array->name, shard, suffix);
}

static const char *joined(SbPool *pool, const char *const *words)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *words; words++)
        g_string_append_printf(text, "%s%s", text->len ? " " : "", sb_shell_word(pool, *words));
    return sb_pool_strdup(pool, text->str);
}

/* sbatch reads directives only up to the first command, and no text of the user's comes before that. */
static const char *script_of(SbPool *pool, const SbBatchJob *job, const SbArray *array)
{
    return sb_pool_printf(
        pool,
        "#!/bin/sh\n"
        "cd %s || exit 2\n"
        "exec %s%s%s --shard \"$SLURM_ARRAY_TASK_ID/%u\" --json %s/%s-\"$SLURM_ARRAY_TASK_ID\".json %s\n",
        sb_shell_word(pool, job->directory), joined(pool, job->command), array->option ? " " : "",
        array->option ? sb_shell_word(pool, array->option) : "", job->shard_count, sb_shell_word(pool, job->folder),
        array->name, joined(pool, job->operands));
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

static SbChild *submit(SbPool *pool, const SbBatchJob *job, const SbArray *array, GError **error)
{
    enum { LONGEST_ANSWER = 256 };
    const char *script = script_of(pool, job, array);
    if (!sb_file_replace(script_path(pool, job, array), script, strlen(script), error))
        return NULL;
    SbProgram sbatch = {.argv = sbatch_argv(pool, job, array), .most_out = LONGEST_ANSWER};
    return sb_pool_own(pool, sb_child_start(&sbatch, error), (GDestroyNotify)sb_child_free);
}

/* sbatch prints "123", or "123;cluster", once Slurm has the job. Empty until then. */
static const char *job_id(SbPool *pool, const SbChild *sbatch)
{
    const char *answer = sbatch->out.text->str;
    return sb_pool_printf(pool, "%.*s", (int)strspn(answer, G_CSET_DIGITS), answer);
}

/* A job's number means nothing on another cluster, or someone else's job. */
static void cancel(SbPool *pool, SbChild *sbatch)
{
    enum { MOST_POLLS = 20 };
    for (int i = 0; i < MOST_POLLS && !strchr(sbatch->out.text->str, '\n'); i++)
        sb_child_poll(sbatch, -1);
    const char *id = job_id(pool, sbatch), *rest = sbatch->out.text->str + strlen(id);
    const char *cluster = *rest == ';' ? sb_pool_printf(pool, "%.*s", (int)strcspn(rest + 1, "\r\n"), rest + 1) : NULL;
    const char *local[] = {"scancel", id, NULL}, *remote[] = {"scancel", "-M", cluster, id, NULL};
    if (*id)
        g_spawn_sync(NULL, (char **)(cluster ? remote : local), NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL,
                     NULL);
}

bool sb_slurm_run(SbPool *pool, const SbBatchJob *job, SbArray *arrays, size_t count, GError **error)
{
    SbChild **sbatches = SB_NEW(pool, SbChild *, count);
    bool submitted = true;
    for (size_t i = 0; i < count && submitted; i++)
        submitted = arrays[i].shard_count == 0 || (sbatches[i] = submit(pool, job, &arrays[i], error));
    for (size_t i = 0; i < count; i++) {
        if (!sbatches[i])
            continue;
        if (!submitted || !sb_child_wait(sbatches[i], INFINITY))
            cancel(pool, sbatches[i]);
        sb_child_stop(sbatches[i]);
        if (!*job_id(pool, sbatches[i]))
            arrays[i].failure = "sbatch did not accept it";
    }
    return submitted;
}
