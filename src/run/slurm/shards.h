/* The results that a submitted job's tasks leave in its folder: which can be kept, and what they add up to. */
#pragma once

#include "run/session/session.h"
#include "run/slurm/slurm.h"

/* Everything lives in the session's pool. */
typedef struct {
    const SbSession *session;
    SbBatchJob job;
    SbArray *arrays;
    size_t array_count;
    GHashTable *digests; /* of files, by path; set by sb_shards_place */
} SbShards;

/* How many variants --variant and `part` leave in. */
size_t sb_shards_variants(const SbSession *session, SbShard part);

/* Sets the job's folder: the one below `parent` for these experiments, options and input files. */
void sb_shards_place(SbShards *shards, const char *parent);
/* Gives each array the shards that have no result that can be kept, and returns their number. */
size_t sb_shards_find_missing(SbShards *shards);
/* Removes the outdated results of those, so that none can stand in for a task that gets lost. */
void sb_shards_remove_outdated(const SbShards *shards);

/* The session's result and every task's; a lost task is a problem. `whole` says whether nothing is left to do again. */
SbResult sb_shards_merge(const SbShards *shards, bool *whole);
void sb_shards_remove_all(const SbShards *shards);
