/* Each command gets the arguments from its own name on, and returns the exit status. */
#pragma once

#include <regex.h>
#include <stdint.h>

#include "base/error.h"
#include "base/pool.h"

typedef enum {
    SB_EXIT_PASSED,
    SB_EXIT_BROKEN,     /* a contract is broken, or a kernel faulted */
    SB_EXIT_INCOMPLETE, /* some of the job could not be done */
} SbExit;

SbExit sb_command_check(char **arguments);
SbExit sb_command_run(char **arguments);
SbExit sb_command_trace(char **arguments);
SbExit sb_command_classify(char **arguments);
SbExit sb_command_diff(char **arguments);
SbExit sb_command_report(char **arguments);
SbExit sb_command_submit(char **arguments);
SbExit sb_command_init(char **arguments);
SbExit sb_command_doctor(char **arguments);

typedef struct {
    const char *operands, *summary, *examples;
    const GOptionEntry *options; /* may be NULL */
} SbUsage;

/* Returns the operands, for g_strfreev; NULL after printing what was wrong. Exits after --help. */
char **sb_parse_arguments(char **arguments, SbUsage usage);

#define SB_TEXT G_OPTION_ARG_FILENAME
#define SB_TEXTS G_OPTION_ARG_FILENAME_ARRAY
#define SB_FLAG G_OPTION_ARG_NONE

/* For a list of GOptionEntry that is put together from several. */
GArray *sb_entries_new(void);
/* As sb_parse_arguments, but `pool` owns the operands and the options' values. */
char **sb_parse_options(SbPool *pool, char **arguments, const GArray *entries, SbUsage usage);

/* In these, `text` may be NULL, which leaves the value alone. */
bool sb_parse_count(const char *option, const char *text, uint64_t most, uint64_t *value, GError **error);
/* A number of seconds, or one with the unit s, m or h. */
bool sb_parse_duration(const char *option, const char *text, double *seconds, GError **error);
/* A POSIX extended regular expression, since the tracer has no other kind. It lives in `pool`. */
bool sb_parse_pattern(SbPool *pool, const char *option, const char *text, const regex_t **pattern, GError **error);
