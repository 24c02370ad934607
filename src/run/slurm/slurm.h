/* Runs the shards of a job as Slurm job arrays, through the sbatch and scancel on the PATH. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

typedef struct {
    const char *folder;         /* absolute; for the scripts, logs and results, which every node must see */
    const char *directory;      /* where the tasks run */
    const char *const *command; /* `samebits run` with its options, up to a NULL */
    const char *const *operands;
    const char *const *sbatch_options; /* the user's, which win over ours; may be NULL */
    unsigned shard_count;
} SbBatchJob;

typedef struct {
    const char *name;   /* of its files; letters, digits and ._- */
    const char *gres;   /* may be NULL */
    const char *option; /* for its tasks alone; may be NULL */
    unsigned *shards;   /* ascending */
    size_t shard_count;

    const char *failure; /* set by sb_slurm_run, if sbatch refused it */
} SbArray;

/* `suffix` is "json" or "log". */
const char *sb_task_file(SbPool *pool, const SbBatchJob *job, const SbArray *array, unsigned shard, const char *suffix);

/* The sbatch command and its script, as a shell would take them. */
const char *sb_slurm_describe(SbPool *pool, const SbBatchJob *job, const SbArray *array);

/* Submits those that have shards, and waits for them all. An interrupt cancels them. What became of a task shows only
 * in its files. */
bool sb_slurm_run(SbPool *pool, const SbBatchJob *job, SbArray *arrays, size_t count, GError **error);
