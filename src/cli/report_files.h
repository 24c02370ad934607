/* The files that --json, --html and the other report options name. None replaces anything but a report of its kind. */
#pragma once

#include "base/file_uses.h"
#include "model/result.h"

enum { SB_FILE_JSON, SB_FILE_HTML, SB_FILE_JUNIT, SB_FILE_SARIF, SB_FILE_MARKDOWN, SB_FILE_COUNT };

typedef struct {
    char *path;        /* NULL if it was not asked for */
    bool is_stdout;    /* "-", or another name of the standard output */
    bool is_input;     /* a result that is updated in place */
    const char *stamp; /* of what was there when it was checked */
} SbReportFile;

typedef struct {
    SbReportFile files[SB_FILE_COUNT];
    SbFileUses *uses; /* all of the command's, inputs too */
} SbReportFiles;

/* Appends the GOptionEntry of each option. */
void sb_report_files_add_options(SbReportFiles *reports, GArray *entries);
/* Finds out now, not after a night's work, what cannot or must not be written. Sets `uses`. */
bool sb_report_files_check(SbReportFiles *reports, SbPool *pool, GError **error);
/* Notes that the command reads a result, which --json alone may replace. */
bool sb_report_files_read_result(SbReportFiles *reports, const char *path, GError **error);
bool sb_report_files_use_stdout(const SbReportFiles *reports);

/* What cannot be written becomes a problem of the result. An input is updated only if the job `adds_results`. */
void sb_report_files_write(const SbReportFiles *reports, SbPool *pool, SbResult *result, bool adds_results);

/* The first that is neither the standard output nor a device; NULL if there is none. */
const char *sb_report_files_first_regular(const SbReportFiles *reports);
