/* The command line of `samebits run`, most of which `submit` shares. Its texts live in a pool. */
#pragma once

#include "experiment/plan/plan.h"
#include "publish.h"

typedef struct {
    char **paths;
    char *backend; /* once parsed, "auto", "gpu" or "sim" */
    char *device, *shard, *runs, *seed, *blocks, *archs;
    char *sim_budget, *until_diff, *save;
    char **set, **variants;
    gboolean no_plain, no_disturb, no_sim, sanitize, fresh;
    SbPublishing publishing;

    double sim_seconds, until_seconds;
    char *sanitizer; /* its path, if it is wanted */
    int *ordinals;   /* none stands for all */
    size_t ordinal_count;
    SbShard part; /* with a count of 0 for the whole job; its digest is not set */
} SbRunOptions;

/* Prints what was wrong. */
bool sb_run_options_parse(SbRunOptions *options, SbPool *pool, char **arguments);
/* The same for the options that do not depend on the machine, with the command's own `entries` before them. */
bool sb_shared_options_parse(SbRunOptions *options, SbPool *pool, char **arguments, const char *default_backend,
                             const GOptionEntry *entries, SbUsage usage);

/* The options that say what to check, as they would be typed; not those that say where, or what to write.
 * For g_strfreev. */
char **sb_work_words(const SbRunOptions *options);

/* The param that a value of --set is for. The caller frees it. */
char *sb_setting_name(const char *setting);

/* Borrows `options`. */
SbOverrides sb_run_overrides(const SbRunOptions *options);
