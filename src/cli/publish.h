/* How `run`, `check`, `trace`, `report` and `submit` end: the reports, the baseline, and the exit status. */
#pragma once

#include <stdio.h>

#include "commands.h"
#include "program/trace/diverge/divergence.h"
#include "report_files.h"
#include "result/diff/diff.h"

typedef struct {
    SbReportFiles reports;
    char *baseline_path;
    char **required_devices;
    gboolean verbose;

    const SbResult *baseline;
    bool adds_nothing; /* set by a command that read results, but none beside the one that it updates */
} SbPublishing;

/* Appends the GOptionEntry of each option. */
void sb_publishing_add_options(SbPublishing *publishing, GArray *entries);
/* Checks the reports' files, and reads the baseline, which --json may replace. */
bool sb_publishing_prepare(SbPublishing *publishing, SbPool *pool, GError **error);

/* Apart from any baseline. */
SbExit sb_result_status(const SbResult *result);
/* `written` says whether every file was, and may be NULL. */
SbExit sb_publish(SbPool *pool, const SbPublishing *publishing, SbResult *result, bool *written);

/* For a result that others are compared with: one without kernels is an error. */
const SbResult *sb_read_baseline(SbPool *pool, const char *path, GError **error);
SbExit sb_print_diff(FILE *stream, const SbDiff *diff, bool verbose);
SbExit sb_print_divergence(SbDivergence divergence);
