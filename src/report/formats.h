/* A result as a file for a browser or a CI service. Each function reads only the result, and the caller frees what it
 * returns, which is valid UTF-8. */
#pragma once

#include "model/result.h"

/* One page that needs no other file. */
char *sb_report_html(const SbResult *result);
/* A suite per experiment and a test per variant. */
char *sb_report_junit(const SbResult *result);
/* SARIF 2.1.0, with a result per finding. */
char *sb_report_sarif(const SbResult *result);
/* A short summary in GitHub's Markdown. */
char *sb_report_markdown(const SbResult *result);
