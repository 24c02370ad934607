/* The command line of `samebits run`. */
#pragma once

#include "plan/plan.h"

typedef struct {
    char **paths;
    char *backend, *device, *runs, *seed, *blocks, *archs, *json;
    char *sim_budget, *until_diff, *save;
    char **set, **variants;
    gboolean no_plain, no_disturb, no_sim, sanitize, verbose;

    uint64_t ordinal;
    double sim_seconds, until_seconds;
    char *sanitizer; /* its path, if it is wanted */
} SbRunOptions;

/* Prints what was wrong. */
bool sb_run_options_parse(SbRunOptions *options, char **arguments);
void sb_run_options_clear(SbRunOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SbRunOptions, sb_run_options_clear)

/* Borrows `options`. */
SbOverrides sb_run_overrides(const SbRunOptions *options);
