/* Each command gets the arguments from its own name on, and returns the exit status. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef enum {
    SB_EXIT_PASSED,
    SB_EXIT_BROKEN,     /* a contract is broken, or a kernel faulted */
    SB_EXIT_INCOMPLETE, /* some of the job could not be done */
} SbExit;

SbExit sb_command_run(char **arguments);
SbExit sb_command_init(char **arguments);
SbExit sb_command_doctor(char **arguments);

typedef struct {
    const char *operands, *summary, *examples;
    const GOptionEntry *options; /* may be NULL */
} SbUsage;

/* Returns the operands, for g_strfreev; NULL after printing what was wrong. Exits after --help. */
char **sb_parse_arguments(char **arguments, SbUsage usage);
/* `text` may be NULL, which leaves `value` alone. */
bool sb_parse_count(const char *option, const char *text, uint64_t most, uint64_t *value, GError **error);
