/* The command line of `samebits run`, most of which `submit` shares. Its texts live in a pool. */
#pragma once

#include "publish.h"
#include "run/session/request.h"

typedef struct {
    /* As typed. */
    char *backend;
    char *device, *shard, *runs, *seed, *blocks, *archs;
    char *sim_budget, *until_diff, *save;
    char **set, **sweeps, **variants;
    gboolean no_plain, no_disturb, no_sim, sanitize, fresh;
    SbPublishing publishing;

    SbSessionRequest request; /* what they ask for, but for its journal */
} SbRunOptions;

/* Prints what was wrong. */
bool sb_run_options_parse(SbRunOptions *options, SbPool *pool, char **arguments);
/* The same for the options that do not depend on the machine, with the command's own `entries` before them. */
bool sb_shared_options_parse(SbRunOptions *options, SbPool *pool, char **arguments, const char *default_backend,
                             const GOptionEntry *entries, SbUsage usage);
