/* What the command line changes in an experiment. */
#pragma once

/* The settings as typed; they win over the experiment and over its `sim`. NULL changes nothing. */
typedef struct {
    const char *runs, *seed;
    const char *blocks;        /* "64,256" or "16x16,32x8" */
    const char *archs;         /* "sm_80,sm_90" */
    const char *const *set;    /* "n=4096", up to a NULL; a name that the variant lacks is ignored */
    const char *const *sweeps; /* "rows=1,8,64", likewise; each replaces the experiment's sweep of that param */
} SbOverrides;

/* The param that one entry of `set` or `sweeps` is for. The caller frees it. */
char *sb_setting_name(const char *setting);
