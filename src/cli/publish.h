/* How `run`, `trace`, `report` and `submit` end: the reports, the baseline, and the exit status. */
#pragma once

#include "commands.h"
#include "diff/diff.h"
#include "trace/diverge/divergence.h"

enum { SB_FILE_JSON, SB_FILE_HTML, SB_FILE_JUNIT, SB_FILE_SARIF, SB_FILE_MARKDOWN, SB_FILE_COUNT };

typedef struct {
    char *files[SB_FILE_COUNT];
    char *baseline_path;
    char **required_devices;
    gboolean verbose;

    const SbResult *baseline;
} SbPublishing;

/* Appends the GOptionEntry of each option. */
void sb_publishing_add_options(SbPublishing *publishing, GArray *entries);
/* Finds out now, not after a night's work, what cannot be written. Reads the baseline, which --json may replace. */
bool sb_publishing_prepare(SbPublishing *publishing, SbPool *pool, GError **error);
bool sb_check_writable(const char *path, GError **error);

/* `written` says whether every file was, and may be NULL. */
SbExit sb_publish(SbPool *pool, const SbPublishing *publishing, SbResult *result, bool *written);

/* For a result that others are held against: one without kernels is an error. */
const SbResult *sb_read_baseline(SbPool *pool, const char *path, GError **error);
SbExit sb_print_diff(const SbDiff *diff, bool verbose);
SbExit sb_print_divergence(SbDivergence divergence);
