/* What the user asks of `run` or `submit`. Everything in it is borrowed. */
#pragma once

#include "base/file_uses.h"
#include "experiment/plan/overrides.h"
#include "model/result.h"
#include "run/session/listener.h"

typedef struct {
    /* What to check. */
    char **paths;    /* of experiments and folders, up to a NULL */
    char **variants; /* NULL for all */
    SbOverrides overrides;
    SbShard part; /* with a count of 0 for the whole job; its digest is not set */
    /* Which evidence to gather. */
    bool no_plain, no_disturb, no_sim;
    const char *sanitizer;               /* its path, if it is wanted */
    double sim_seconds, until_seconds;   /* 0 for the default */
    const char *sim_budget, *until_diff; /* the same two as typed, for replay commands; may be NULL */
    char **words;                        /* the options that decide the result, as they would be typed */
    /* Where to run. */
    const char *backend; /* "auto", "gpu" or "sim" */
    int *ordinals;       /* none stands for all */
    size_t ordinal_count;
    /* What to write. */
    const char *save;    /* the folder for the worst runs; may be NULL */
    const char *journal; /* the folder for finished variants; may be NULL */
    bool fresh;          /* ignore what an unfinished attempt left */
    SbFileUses *files;   /* the command's outputs; the inputs are added as they are found */
    SbListener listener;
} SbSessionRequest;
