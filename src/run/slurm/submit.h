/* Spreads a request over a Slurm cluster: decides the shards, submits those that have no result yet, and merges. */
#pragma once

#include "run/session/request.h"

typedef struct {
    char **gpus;          /* types, as in --gres=gpu:TYPE, up to a NULL; NULL for any one */
    char **sbatch;        /* further arguments for it; may be NULL */
    const char *folder;   /* for scripts, logs and shards; NULL for the default */
    uint64_t shard_count; /* for each type; 0 for the default */
} SbClusterRequest;

typedef struct SbSubmission SbSubmission;

/* It lives in `pool`. NULL, after telling the listener why, if nothing can be submitted. */
SbSubmission *sb_submission_plan(SbPool *pool, const SbSessionRequest *request, const SbClusterRequest *cluster);
/* The commands and scripts that would be submitted. `complete` says whether they cover the whole request. */
const char *sb_submission_describe(const SbSubmission *submission, bool *complete);
/* Submits, and waits. `complete` says whether no task is left to do again. */
bool sb_submission_run(SbSubmission *submission, SbResult *merged, bool *complete, GError **error);
/* Removes the tasks' results, so that the next submission runs everything. */
void sb_submission_retire(const SbSubmission *submission);
